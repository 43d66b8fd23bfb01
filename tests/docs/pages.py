"""The manual's pages and their fenced blocks."""

import re
import textwrap
from dataclasses import dataclass

from tests.support.project import REPO

PAGES = [REPO / "README.md", *sorted((REPO / "docs").rglob("*.md"))]
FENCE = re.compile(r"^ *(```+|~~~+)([^\n]*)\n(.*?)^ *\1 *$", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Block:
    place: str
    language: str
    text: str


def blocks():
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        name = "-".join(page.relative_to(REPO).parts)
        for found in FENCE.finditer(text):
            line = text.count("\n", 0, found.start()) + 1
            yield Block(f"{name}-{line}", found[2].strip(), textwrap.dedent(found[3]))


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))
