"""Removes the records that an agent CLI keeps in a trial's HOME, where they hold a secret."""

import os
from contextlib import suppress
from pathlib import Path

from dynobox.logs import MAX_OUTPUT_BYTES, open_regular
from dynobox.redaction.secrets import Secrets

# A stopped run has no time to read whole package caches.
_RECORDS = (".json", ".jsonl", ".log", ".txt", ".md", ".sh", ".db", ".sqlite", "-wal")


def remove_sessions(home: Path, since: float, secrets: Secrets) -> None:
    """What is older than `since` stays: teardown may need a login that set-up made."""
    values = [os.fsencode(each) for each in secrets.names]
    for folder, folders, names in () if home.is_symlink() else os.walk(home):
        folders[:] = (each for each in folders if each != "node_modules")
        for path in (Path(folder, name) for name in names if name.endswith(_RECORDS)):
            with suppress(OSError), open_regular(path) as file:
                if os.fstat(file.fileno()).st_mtime > since:
                    content = file.read(MAX_OUTPUT_BYTES)
                    if any(value in content for value in values):
                        path.unlink()
