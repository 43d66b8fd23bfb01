"""`HARNESS` or `HARNESS@VERSION`, as users name an agent CLI."""

import re
from typing import NamedTuple

from dynobox.records.regexes import Regex

LATEST = "latest"
VERSION = Regex(r"[0-9]+\.[0-9]+\.[0-9]+(?:-[0-9A-Za-z.-]+)?")
_ARCHIVE = Regex(r"\.(tgz|tar|tar.gz)$", re.IGNORECASE)  # npm takes `1.2.3-x.tgz` for a file
_LONGEST = 100  # it becomes a folder's name


class Pin(NamedTuple):
    harness: str
    version: str | None = None

    @classmethod
    def read(cls, text: str) -> "Pin":
        """For text that `parse` has accepted."""
        harness, _, version = text.partition("@")
        return cls(harness, version or None)

    @classmethod
    def parse(cls, text: str) -> "Pin":
        harness, at, version = text.partition("@")
        if at and version != LATEST and not is_version(version):
            raise ValueError(f"{text!r}: after @ give a full version such as 1.2.3, or {LATEST}")
        return cls(harness, version or None)

    def covers(self, harness: str | None, version: str | None) -> bool:
        """A bare name covers every version."""
        return self.harness == harness and self.version in (None, version)

    def __str__(self) -> str:
        return f"{self.harness}@{self.version}" if self.version else self.harness


def is_version(text: str) -> bool:
    """It names one release, and no range, tag, path, address or flag."""
    return len(text) <= _LONGEST and bool(VERSION.fullmatch(text)) and not _ARCHIVE.search(text)


def precedence(version: str) -> tuple[object, ...]:
    """Sorts as Semantic Versioning does."""
    numbers, _, prerelease = version.partition("-")
    parts = [(0, int(each), "") if each.isdigit() else (1, 0, each) for each in prerelease.split(".")]
    return [int(each) for each in numbers.split(".")], not prerelease, parts
