"""Follows a page as its reader would: saves its files, makes its edits and types its commands."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.docs.pages import steps
from tests.support.project import REPO

# What differs between two runs, or between two releases of a CLI.
MASKS = {
    r"\b\d{8}-\d{6}-[0-9a-f]{4}\b": "RUN",
    r"\b[0-9a-f]{10}\b": "ID",
    r"\b(\d+m )?\d+(\.\d+)?m?s\b": "TIME",
    r"\b\d+\.\d+\.\d+\b": "VERSION",
    r"(?<=\S) +": " ",  # a column is as wide as its times
    r"(?m) +$": "",
}
EXIT_CODE = re.compile(r"^\$ echo \$\?\n(\d+)\n", re.MULTILINE)


def masked(text):
    for pattern, mask in MASKS.items():
        text = re.sub(pattern, mask, text)
    return text


def fits(quoted, printed):
    """A line of `…` stands for any lines, and `…` within a line for any of its text."""
    lines = [
        r"(?:.*\n)*" if line.strip() == "…" else ".*".join(map(re.escape, line.split("…"))) + r"\n"
        for line in masked(quoted).splitlines()
    ]
    return bool(re.fullmatch("".join(lines), masked(printed)))


def commands(block):
    """Each command with its output and exit code, which is 0 unless `echo $?` shows another."""
    before, *typed = re.split(r"^\$ (?!echo \$\?$)", block.text, flags=re.MULTILINE)
    assert not before, f"{block.place}: output with no command"
    for part in typed:
        command, _, rest = part.partition("\n")
        code = EXIT_CODE.search(rest)
        yield command, EXIT_CODE.sub("", rest), int(code[1]) if code else 0


class Reader:
    def __init__(self, project):
        self.folder = project.path
        path = os.pathsep.join([str(Path(sys.executable).parent), project.env["PATH"]])
        self.env = project.env | {"PATH": path}
        self.exit_codes = []
        # The clone that the reader made to install dynobox.
        Path(project.env["HOME"], "dynobox").symlink_to(REPO)

    def follow(self, page):
        for block in steps(page):
            if block.language == "console":
                self.type(block)
            elif block.language == "diff":
                self.edit(block)
            else:
                self.save(block)

    def save(self, block):
        file = self.folder / block.file
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(block.text, encoding="utf-8")

    def edit(self, block):
        lines = block.text.splitlines(keepends=True)
        old, new = ("".join(line[1:] for line in lines if line[0] != other) for other in "+-")
        file = self.folder / block.file
        text = file.read_text(encoding="utf-8")
        assert text.count(old) == 1, f"{block.place}: {block.file} does not have these lines once"
        file.write_text(text.replace(old, new), encoding="utf-8")

    def type(self, block):
        for command, quoted, code in commands(block):
            if command.startswith("cd "):
                self.folder /= command.removeprefix("cd ")
                continue
            done = subprocess.run(
                ["bash", "-c", command],
                cwd=self.folder,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
            )
            self.exit_codes.append(done.returncode)
            seen = f"{block.place}: `{command}` exited {done.returncode} and printed:\n{done.stdout}"
            assert done.returncode == code, f"not the page's exit code. {seen}"
            assert fits(quoted, done.stdout), f"not the page's output. {seen}"
