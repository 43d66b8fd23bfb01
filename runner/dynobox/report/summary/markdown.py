"""Text as text in GitHub's Markdown."""

import re

from dynobox.records.regexes import Regex
from dynobox.text import inert, one_line

SIGNS = {"bad": "❌", "warn": "⚠️", "flaky": "↻", "good": "✅", "expected": "◇", "plain": "⏭️"}
_SPECIAL = Regex(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+]|(?<=^\d)[.)]|:(?=//|\w+:)|(?<=www)\.")
# A word joiner after @ stops a mention, which a backslash does not.
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@&#8288;"})
_IN_HTML = _ENTITIES | str.maketrans({"`": "&#96;", "$": "&#36;", "|": "&#124;"})


def escaped(text: str) -> str:
    """For use within a line, a heading or a table cell."""
    return _SPECIAL.sub(r"\\\g<0>", one_line(text, 2000)).translate(_ENTITIES)


def in_html(text: str) -> str:
    """For use inside <summary>, where Markdown is not read and a backslash would show."""
    return one_line(text, 2000).translate(_IN_HTML)


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |\n"


def table_head(*titles: str) -> str:
    return "\n" + row(*titles) + row(*["---"] * len(titles))


def fenced(text: str) -> str:
    text = inert(text)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}\n"
