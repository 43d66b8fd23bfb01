"""Whose script a player plays, and how a subagent's first request is known."""

import re
from dataclasses import field

from dynobox.frozen import frozen
from dynobox.instruments.model.exchange import Request

_STAMP = re.compile(r"^<(\w+)>[^<>]*</\1> ")  # such as the time, which a CLI puts before each prompt


@frozen
class Role:
    """By default, that of the main agent."""

    name: str | None = None  # as the script gave it
    prompt: str = ""
    within: tuple[int, ...] = ()  # as in PlayedCall
    parent: str | None = None  # likewise
    lead: Request = field(default_factory=lambda: Request("", False))  # the main agent's, with all its tools

    def opened_by(self, request: Request) -> bool:
        """A hook may start an agent too, and a side request with no tools may quote the prompt."""
        wanted, sent = _words(self.prompt), list(map(_words, request.user))
        if request.offered or request.subagent:
            return any(wanted in each for each in sent)
        return wanted in (*sent, *(_STAMP.sub("", each) for each in sent))


def _words(text: str) -> str:
    return " ".join(text.split())
