"""The manual's pages and their fenced blocks."""

import re
import textwrap
from dataclasses import dataclass

from tests.support.project import REPO

PAGES = [REPO / "README.md", *sorted((REPO / "docs").rglob("*.md"))]
WALKTHROUGHS = [REPO / "docs/getting-started.md", *sorted((REPO / "docs/recipes").glob("*.md"))]
FENCE = re.compile(r"^ *(```+|~~~+)([^\n]*)\n(.*?)^ *\1 *$", re.DOTALL | re.MULTILINE)
CAPTION = re.compile(r"`([^`\s]+)`:\n+\Z")


@dataclass(frozen=True)
class Block:
    place: str
    language: str
    text: str
    file: str | None = None  # from a sentence that ends in "`path`:" just above


def blocks(page):
    text = page.read_text(encoding="utf-8")
    name = "-".join(page.parts[-2:]).removeprefix(f"{REPO.name}-")
    for found in FENCE.finditer(text):
        line = text.count("\n", 0, found.start()) + 1
        caption = CAPTION.search(text, max(0, found.start() - 200), found.start())
        yield Block(f"{name}-{line}", found[2].strip(), textwrap.dedent(found[3]), caption and caption[1])


def steps(page):
    """The blocks of a walkthrough that a reader saves or types."""
    return [block for block in blocks(page) if block.file or block.language == "console"]


def loose_blocks():
    """Those that no walkthrough plays."""
    played = {block for page in WALKTHROUGHS for block in steps(page)}
    return [block for page in PAGES for block in blocks(page) if block not in played]


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))
