"""Redraws docs/images/check.svg, the README's picture, from a real `dynobox check` of a broken plugin."""

import io
import os
import pty
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

REPO = Path(__file__).resolve().parents[1]
WIDTH = 110
FIRST, AFTER_LAST = "What works where", "  evidence:"
# Rich's own page would fetch its font from the web.
PAGE = """<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
.{unique_id}-matrix {{ font: {char_height}px Menlo, Consolas, "DejaVu Sans Mono", monospace; }}
.{unique_id}-title {{ font: bold 18px sans-serif; }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})">
{backgrounds}<g class="{unique_id}-matrix">{matrix}</g></g>
</svg>
"""


def red_check() -> str:
    """What it prints on a terminal, with the temporary folder shown as `~`."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        plugin = shutil.copytree(REPO / "scenarios/plugin/decisions", folder / "decisions")
        (plugin / "hooks/keep.py").chmod(0o644)
        ours, theirs = pty.openpty()
        command = [sys.executable, "-m", "dynobox", "check", "--install"]
        env = os.environ | {"TERM": "xterm", "COLUMNS": str(WIDTH)}
        printed = b""
        with subprocess.Popen(command, cwd=plugin, env=env, stdout=theirs):
            os.close(theirs)
            with suppress(OSError):  # how Linux ends a terminal
                while data := os.read(ours, 65536):
                    printed += data
    return printed.decode().replace("\r\n", "\n").replace(str(folder), "~")


def main() -> None:
    lines = Text.from_ansi(red_check()).split()
    first, after_last = (
        [line.plain.startswith(start) for line in lines].index(True) for start in (FIRST, AFTER_LAST)
    )
    console = Console(file=io.StringIO(), record=True, width=WIDTH)
    console.print(*lines[first:after_last], sep="\n")
    picture = console.export_svg(title="dynobox check", theme=MONOKAI, code_format=PAGE, unique_id="check")
    (REPO / "docs/images/check.svg").write_text(picture, encoding="utf-8")


if __name__ == "__main__":
    main()
