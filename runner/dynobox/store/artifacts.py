"""Copies of a run folder that GitHub's artifact store accepts."""

import re
import shutil
from pathlib import Path

from dynobox.records.regexes import Regex
from dynobox.store.folder import EVIDENCE

# One such character, in the artifact's name or in any file's, fails the whole upload.
_FORBIDDEN = Regex(r'["\\/:<>|*?\x00-\x1f]')


def _escaped(found: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in found[0].encode())


def artifact_name(*parts: str) -> str:
    """No part keeps a dot or a glob character, so a pattern for one name matches no other name."""
    return ".".join(re.sub(r"[^\w-]", _escaped, part) for part in parts)


def run_artifact(name: str, kind: str, shard: int | None, attempt: str) -> str:
    """`name` is the run's, and `shard` is None unless the job runs one shard."""
    return artifact_name(name or "dynobox", kind, *([f"shard-{shard}"] if shard else []), attempt)


def stage(folder: Path, destination: Path) -> dict[str, Path]:
    """The folder to upload for each kind of artifact that has something in it.

    `evidence` is the whole run folder, so that it can be read on its own once downloaded.
    """
    # The uploader follows links, and one could point at any file of the host.
    files = [
        file.relative_to(folder) for file in folder.rglob("*") if file.is_file() and not file.is_symlink()
    ]
    results = [file for file in files if file.parts[0] != EVIDENCE]
    contents = {"results": results, "evidence": files if len(files) > len(results) else []}
    for kind, members in contents.items():
        for member in members:
            copy = destination.joinpath(kind, *(_FORBIDDEN.sub(_escaped, part) for part in member.parts))
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(folder / member, copy)
    return {kind: destination / kind for kind, members in contents.items() if members}
