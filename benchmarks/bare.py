"""Claude Code with no dynobox around it."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.measure import Sample, timed
from dynobox.agent_clis.install import install
from dynobox.harnesses.registry import HARNESSES
from dynobox.records.machine import cache_dir
from tests.support.provider import Model, posing

STEPS = [{"shell": "touch made"}, {"say": "Done."}]
MODEL = ("--model", "m")  # what the CLI sends, and so its work, depends on the model's name
_FLAGS = ("-p", "--output-format", "stream-json", "--verbose", "--allowedTools", "Bash", *MODEL)
_QUIET = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    "ENABLE_TOOL_SEARCH": "false",
}


def scrubbed() -> dict[str, str]:
    """For dynobox beside a bare launch. It passes on variables of the machine, which can slow the CLI."""
    return {name: os.environ[name] for name in ("PATH", "HOME")} | {
        "DYNOBOX_CACHE_DIR": str(cache_dir(os.environ))
    }


@contextmanager
def bare_claude(folder: Path) -> Iterator[Callable[[], Sample]]:
    """Gives a function that times a launch in fresh folders, against a server that plays STEPS."""
    command = install(
        HARNESSES["claude-code"], None, os.environ, lambda line: print(line, file=sys.stderr)
    ).command
    with posing({"m": Model(STEPS)}) as provider:

        def launch() -> Sample:
            home, work = (Path(tempfile.mkdtemp(dir=folder)) for _ in range(2))
            env = {"PATH": os.environ["PATH"], "HOME": str(home), "TMPDIR": str(home)}
            sample = timed([*command, *_FLAGS], work, env | _QUIET | provider.env("claude-code"), b"Go.")
            assert (work / "made").exists()
            return sample

        yield launch
