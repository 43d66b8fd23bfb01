"""What a command's place in a line proves about it."""

from dataclasses import replace
from enum import IntEnum

from dynobox.frozen import frozen


class Exit(IntEnum):
    """How the shell may have ended before it reached a command."""

    NOT = 0
    FAILING = 1
    ANYHOW = 2


@frozen
class Proof:
    certain: bool = False
    ran: bool = False
    """It ran if the line succeeded."""
    succeeded: bool = False
    """It succeeded if the line did."""
    last: bool = False
    """The line's exit code is its own, unless that is one of `foreign`."""
    foreign: frozenset[int] = frozenset()
    shell_succeeded: bool = False
    """The shell that it runs in succeeded if the line did."""

    def ignored(self) -> "Proof":
        """For a part whose exit code is thrown away."""
        return replace(self, succeeded=False, last=False)

    def in_subshell(self) -> "Proof":
        return replace(self, shell_succeeded=self.succeeded)

    def guarded(self) -> "Proof":
        """For a part that starts only if something before it succeeds."""
        return replace(self, certain=False, ran=self.succeeded, last=False)

    def behind(self, *codes: int, may_not_start: bool) -> "Proof":
        """For a part behind a wrapper or redirection, which fails with one of `codes`."""
        proof = replace(self.guarded(), last=self.last) if may_not_start else self
        return replace(proof, foreign=self.foreign.union(codes))

    def after(self, early: Exit) -> "Proof":
        if early is Exit.NOT:
            return self
        if early is Exit.FAILING and self.shell_succeeded:
            return replace(self, certain=False, last=False)
        return NOTHING


NOTHING = Proof()
WHOLE_LINE = Proof(certain=True, ran=True, succeeded=True, last=True, shell_succeeded=True)
