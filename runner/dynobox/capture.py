"""Runs a helper program of the runner's own, such as git or npm, for what it prints."""

import subprocess
import sys
from functools import partial

captured = partial(
    subprocess.run, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace"
)
# For output that lists files, whose names must then be those that `os` gives and takes.
captured_names = partial(captured, encoding=sys.getfilesystemencoding(), errors="surrogateescape")
