"""The syntax tree of a script: only as much as tells what runs, and when."""

from dataclasses import dataclass, field
from typing import Literal

from dynobox.frozen import frozen
from dynobox.shell.words import Word


@dataclass(slots=True)
class Simple:
    """A simple command, or the words of a compound one. Not frozen: a heredoc's body comes later."""

    words: list[Word] = field(default_factory=list)
    text: str = ""
    role: Literal["not", "time", "coproc", "function", "redirect"] | None = None
    """Set for a prefix, which modifies the stages that follow it in its pipeline."""
    inner: list[tuple["Script", bool]] = field(default_factory=list)
    """Substitutions, each with whether it is sure to be expanded."""
    stdin: Word | None = None
    stdin_is_file: bool = False
    opens_file: bool = False
    may_abort: bool = False


@frozen
class Chain:
    """Pipelines, and the `&&` or `||` between them."""

    pipelines: tuple[tuple["Stage", ...], ...]
    operators: tuple[str, ...] = ()
    background: bool = False


@frozen
class Compound:
    kind: Literal["subshell", "group", "branch", "loop"]
    body: "Script"
    """All the clauses of a branch or loop, in the order written."""


Stage = Simple | Compound
Script = tuple[Chain, ...]
