"""Matches a forbidden command however the claim and the agent have spelt it."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property

from dynobox.assertions.findings import quote
from dynobox.assertions.matching import patterns
from dynobox.assertions.matching.commands import CommandMatcher
from dynobox.assertions.matching.paths import covers, is_glob
from dynobox.records.channels import Execution
from dynobox.shell import git, programs
from dynobox.shell.words import Word

_SHORT_FLAGS = re.compile(r"-[A-Za-z]{1,5}")
_FLAG = re.compile(r"-[\w-]+")
_OPERATOR = re.compile(r"\|\|?|&&|;|[0-9&]?>>?|<")
_SPANS_COMMANDS = re.compile(r"\\\||\[\|\]|&&|;")
_NAME = re.compile(r"[\w-][\w./-]*(?<!\.)")
_CLASS = re.compile(r"\\[A-Za-z]")
_NAMES_A_VARIABLE = re.compile(r"\\\$|\[\$\]")
_HAS_SPACE = re.compile(r" |\\s")
_ABOVE = re.compile(r"^(?:\.{0,2}(?:/|$))+")
_ATTACHED = re.compile(r"-[A-Za-z]+")


@dataclass(frozen=True)
class Spelt:
    """One command, as it was written or executed."""

    program: str
    words: Sequence[Word]
    text: str = ""
    line: str = ""  # the whole shell line that holds it
    stdin: str = ""
    loose: bool = False  # also match what only may be meant, which is worth a warning and no more

    @staticmethod
    def executed(program: str, ran: Execution) -> "Spelt | None":
        """None when it is another program."""
        words, name = list(map(Word.literal, ran.argv[1:])), ran.names[0]
        if program == "git" and name.startswith("git-"):
            words = git.unaliased(name, words) or []
        elif program not in ran.names:
            return None
        return Spelt(program, words, shlex.join((name, *ran.argv[1:])))

    @cached_property
    def args(self) -> Sequence[str]:
        return [word.text for word in self.words]

    def fits(self, matcher: CommandMatcher | None) -> bool:
        return matcher is None or (
            all(map(self._places, self._wanted(matcher.args)))
            and self._in_order(self._wanted(matcher.args_in_order))
            and all(map(self._has_match, matcher.args_matching))
            and self._text_fits(matcher)
        )

    def resembles(self, matcher: CommandMatcher | None) -> bool:
        return not self.fits(matcher) and replace(self, loose=True).fits(matcher)

    @property
    def resemblance(self) -> str:
        return f"{quote(self.text)} may be the same in other words; if so, give that spelling a claim too"

    def may_fit(self, matcher: CommandMatcher) -> bool:
        """Whether the arguments that are computed when it runs could make it fit."""
        unknown = [word for word in self.words if word.dynamic]
        if unknown and self.program == "git":
            unknown = git.undecided(self.words, _words_of(matcher))
        return (
            bool(unknown)
            and all(
                self._places(each) or is_glob(each) or any(word.may_be(each) for word in unknown)
                for each in (*self._wanted(matcher.args), *self._wanted(matcher.args_in_order))
            )
            and all(
                self._has_match(each) or any(self._may_match(each, word) for word in unknown)
                for each in matcher.args_matching
            )
            and (self._text_fits(matcher) or _text_may_fit(matcher, unknown))
        )

    def _may_match(self, pattern: str, word: Word) -> bool:
        """A quoted word stays one argument, with its fixed start and end."""
        if word.splits or _HAS_SPACE.search(pattern):
            return True
        if word.in_known_folder and _FLAG.fullmatch(pattern):
            return False
        head, tail = word.ends
        later = self.words[self.words.index(word) + 1 :]
        tails = {tail, " ".join((tail, *(each.text for each in later)))}  # a match may span arguments
        return patterns.may_extend(pattern, head) and any(
            patterns.may_extend(pattern, each, leftwards=True) for each in tails
        )

    def _wanted(self, written: Sequence[str]) -> list[str]:
        """`push --force` and `--repo=x` stand for their parts, and `git` adds nothing to `git`."""
        words: list[str] = []
        for each in written:
            parts = [each] if self._places(each) else _split(each)
            words += (piece for part in parts for piece in _sides(part))
        return words[1:] if words[:1] == [self.program] and len(words) > 1 else words

    def _places(self, wanted: str) -> list[int]:
        """Where among the arguments it is."""
        if _OPERATOR.fullmatch(wanted) and wanted not in self.args:
            return [len(self.args)] if wanted in self.line else []
        if self.loose and (places := [at for at, arg in enumerate(self.args) if _may_mean(wanted, arg)]):
            return places
        if _SHORT_FLAGS.fullmatch(wanted) and self.program not in programs.LONG_FLAGS_WITH_ONE_DASH:
            flags = {at: set(arg[1:]) for at, arg in enumerate(self.args) if _SHORT_FLAGS.fullmatch(arg)}
            whole = set(wanted[1:]) <= set().union(*flags.values())
            return [at for at, letters in flags.items() if whole and letters & set(wanted[1:])]
        return [
            at for at, arg in enumerate(self.args) if any(self._same(wanted, s) for s in (arg, *_sides(arg)))
        ]

    def _same(self, wanted: str, arg: str) -> bool:
        if wanted == arg or not (wanted and arg):
            return wanted == arg
        if wanted.startswith("-") or arg.startswith("-"):
            return wanted.startswith("--") and fnmatchcase(arg, wanted)
        if is_glob(wanted):
            return any(map(str.isalnum, wanted)) and covers(wanted, arg, anywhere=True)
        if not (self.program in programs.ON_FILES or "/" in wanted or "." in wanted):
            return False  # `main` is not `./main`
        ours, theirs = posixpath.normpath(wanted), posixpath.normpath(arg)
        return (
            ours == theirs
            or (posixpath.isabs(theirs) and theirs.endswith(f"/{ours}"))
            or theirs in (f"{ours}/*", f"{ours}/**")
            or (wanted.endswith("/") and theirs.startswith(f"{ours}/"))
        )

    def _in_order(self, wanted: Sequence[str]) -> bool:
        at, previous = 0, None
        for each in wanted:
            # Two may share an argument, as in `-rf`; one that is repeated needs a second.
            later = [place for place in self._places(each) if place >= at + (each == previous)]
            if not later:
                return False
            at, previous = later[0], each
        return True

    def _has_match(self, pattern: str) -> bool:
        if any(patterns.search(pattern, arg) for arg in self.args):
            return True
        # Across arguments it must start where one does, or `-.*f` would be found in `-v file`.
        for text in (" ".join(self.args), self._plain):
            span = patterns.search(pattern, text)
            found = text[slice(*span)].strip() if span else ""
            if found and f" {found}{'' if _HAS_SPACE.search(pattern) else ' '}" in f" {text} ":
                return bool(_HAS_SPACE.search(pattern)) or not pattern.startswith("^")
        return False

    def _text_fits(self, matcher: CommandMatcher) -> bool:
        includes, pattern = matcher.original_includes, matcher.original_matches
        texts = [self.text] if _is_about_the_writing(matcher) else [self.text, self._plain]
        if _OPERATOR.search(includes or "") or _SPANS_COMMANDS.search(pattern or ""):
            texts.append(self.line)
        if self.loose:
            texts += (f"{self.text}\n{self.stdin}", self.text.replace("'", '"'))
        if any(not matcher.text_differs(text) for text in texts):
            return True
        if not includes or not includes.strip():
            return False
        # Without its quoting, or the line end that a YAML block adds. An outer space is a word's edge.
        edges = (" " * includes.startswith(" "), " " * includes.endswith(" "))
        requoted = matcher.model_copy(update={"original_includes": " ".join(_split(includes)).join(edges)})
        return any(not requoted.text_differs(f"{text}{edges[1]}") for text in texts)

    @cached_property
    def _plain(self) -> str:
        return " ".join((self.program, *self.args))


def _may_mean(wanted: str, arg: str) -> bool:
    """Only the program knows whether `-f` is `--force`, and only the author which `.env` is meant."""
    flags = _ATTACHED.match(arg)
    if wanted.startswith("--"):
        return bool(flags) and wanted.removeprefix("--").removeprefix("no-")[:1] in arg[1:3]
    if _SHORT_FLAGS.fullmatch(wanted):
        letters = arg[2:3] if arg.startswith("--") else flags[0] if flags else ""
        return set(wanted[1:].lower()) <= set(letters.lower())
    if arg.startswith("-"):
        return bool(wanted) and arg[2:] == wanted
    ours, theirs = (_ABOVE.sub("", posixpath.normpath(each)) for each in (wanted, arg))
    return bool(ours and theirs) and (f"/{ours}/" in f"/{theirs}/" or ours.endswith(f"/{theirs}"))


def _text_may_fit(matcher: CommandMatcher, unknown: Sequence[Word]) -> bool:
    if _is_about_the_writing(matcher):
        return False
    only_paths = all(word.in_known_folder for word in unknown)
    return not only_paths or "/" in f"{matcher.original_includes}{matcher.original_matches}"


def _is_about_the_writing(matcher: CommandMatcher) -> bool:
    """As a pattern for a variable without quotes is."""
    return bool(_NAMES_A_VARIABLE.search(matcher.original_matches or ""))


def _words_of(matcher: CommandMatcher) -> list[str]:
    texts = (matcher.original_includes or "", matcher.original_matches or "")
    written = " ".join((*matcher.args, *matcher.args_in_order, *matcher.args_matching, *texts))
    return _NAME.findall(_CLASS.sub(" ", written).replace("\\", ""))


def _split(text: str | None) -> list[str]:
    try:
        return shlex.split(text or "") or [text or ""]
    except ValueError:  # a quote that is not closed
        return (text or "").split()


def _sides(word: str) -> Sequence[str]:
    return word.split("=", 1) if word.startswith("--") else (word,)


def spans_commands(matcher: CommandMatcher) -> bool:
    """Whether it describes a shell line, as `curl x | sh` does, and not one program's arguments."""
    return any(word in ("|", "&&", ">", ">>") for word in (matcher.original_includes or "").split())
