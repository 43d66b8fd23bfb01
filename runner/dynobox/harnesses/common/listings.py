"""The two forms in which CLIs list skills and subagents for their model."""

import html
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from dynobox.records.offers import Listed, Listing, ListKind
from dynobox.records.regexes import Regex

_SKILL = Regex(
    r"<skill>\s*<name>([^<]*)</name>\s*(?:<description>(.*?)</description>\s*)?"
    r"(?:<location>(.*?)</location>\s*)?</skill>",
    re.DOTALL,
)
PLAIN_BULLET = r"- ([^\s*]+?)(?::[ ]|:?$)"
BOLD_BULLET = r"- \*\*([^\n]+?)\*\*: ?"


def tagged_skills(text: str, lead: str, bundled: str | None = None) -> Iterator[Listing]:
    """`lead` tells the CLI's list from one in an instruction file; `bundled` is a pattern on a location."""
    for block in re.finditer(rf"{lead}\s*<available_skills>(.*?)</available_skills>", text, re.DOTALL):
        entries = []
        for found in _SKILL.findall(block[1]):
            name, about, place = (html.unescape(each.strip()) for each in found)
            own = bool(bundled and re.search(bundled, place))
            about = about.removesuffix(f" ({place})")
            entries.append(Listed("skill", name, about, place if place.startswith("/") else None, own))
        whole = len(entries) >= max(block[1].count("</skill>"), bool(block[1].strip()))
        yield Listing("skill", tuple(entries), whole)


def bulleted(kind: ListKind, text: str, heading: str, bullet: str, end: str = r"\Z") -> Iterator[Listing]:
    """The list between two patterns. The group in `bullet` is the name, and a description follows."""
    for block in re.finditer(rf"{heading}\n(.*?)(?:{end}|\Z)", text, re.DOTALL):
        parts = re.split(rf"(?m)^{bullet}", block[1])
        pairs = zip(parts[1::2], parts[2::2], strict=True)
        entries = (Listed(kind, name, html.unescape(about.split("\n\n")[0].strip())) for name, about in pairs)
        yield Listing(kind, tuple(entries), whole=not parts[0].strip())


def opting_out(settings: Mapping[str, Iterable[str]]) -> Callable[[Path, Mapping[str, str]], str | None]:
    """`settings` gives, for each key of the front matter, the values that hide it. No value means any."""

    def opt_out(file: Path, fields: Mapping[str, str]) -> str | None:
        for key, values in settings.items():
            if fields.get(key) and (not values or fields[key].lower() in values):
                return f"{key}: {fields[key]}" if values else key
        return None

    return opt_out


FOR_USERS = {"disable-model-invocation": ("true", "yes", "on", "1")}
