"""Conditions on one program and its arguments."""

import posixpath
import shlex
from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import AfterValidator, model_validator

from dynobox.assertions.findings import quote
from dynobox.assertions.matching import patterns
from dynobox.assertions.matching.matchers import Text, filled
from dynobox.assertions.matching.patterns import Pattern
from dynobox.records.evidence import Unrecorded
from dynobox.records.regexes import Regex
from dynobox.values import Value

_SEVERAL = Regex(r"[*?|,^\\]|\[.+\]|\$$")


class CommandMatcher(Value):
    args: tuple[str, ...] = ()
    args_in_order: tuple[str, ...] = ()
    args_matching: tuple[Pattern, ...] = ()
    original_includes: Text | None = None
    original_matches: Pattern | None = None

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.describe():
            raise ValueError(
                "command checks nothing: leave it out, or give args, argsInOrder, argsMatching, "
                "originalIncludes or originalMatches"
            )
        return self

    def describe(self) -> str:
        parts = (
            shlex.join(self.args),
            " … ".join(map(shlex.quote, self.args_in_order)),
            " ".join(map(patterns.shown, self.args_matching)),
            self.original_includes and f"including {quote(self.original_includes)}",
            self.original_matches and f"matching {patterns.shown(self.original_matches)}",
        )
        return " ".join(filter(None, parts)) or (
            "with any arguments" if "args" in self.model_fields_set else ""
        )

    def args_differ(self, args: Sequence[str]) -> str | None:
        for wanted in (*self.args, *self.args_in_order):
            if wanted not in args:
                return f"it lacks the argument {quote(wanted)}"
        rest = iter(args)
        for wanted in self.args_in_order:
            if wanted not in rest:
                return f"the argument {quote(wanted)} is out of order"
        for pattern in self.args_matching:
            if not any(patterns.search(pattern, arg) for arg in args):
                return f"no argument matches {patterns.shown(pattern)}"
        return None

    def text_differs(self, text: str) -> str | None:
        if self.original_includes is not None and filled(self.original_includes) not in text:
            return f"its text does not include {quote(self.original_includes)}"
        if self.original_matches is not None and not patterns.search(self.original_matches, text):
            return f"its text does not match {patterns.shown(self.original_matches)}"
        return None


def _one_program(executable: str) -> str:
    name = posixpath.basename(executable)
    if name.split() != [name]:
        raise ValueError(
            f"executable '{executable}' is not one program's name; put its arguments in command.args"
        )
    if _SEVERAL.search(name):
        raise ValueError(
            f"executable '{executable}' is not one program's name, and is not read as a pattern; "
            "write a claim for each program"
        )
    return executable


Executable = Annotated[Text, AfterValidator(_one_program)]


def program_name(executable: str) -> str:
    """Of an `Executable`, after its variables were replaced."""
    try:
        return posixpath.basename(_one_program(filled(executable)))
    except ValueError as error:
        raise Unrecorded(str(error)) from None
