"""Reads git's command line, where the verb settles what computed arguments cannot change."""

import re
from collections.abc import Collection, Sequence

from dynobox.shell.words import SPLIT, Word

# These take no further verb, as `stash push` does.
PLAIN_VERBS = frozenset(
    """
    add am apply blame branch cat-file check-ignore checkout cherry-pick clean clone commit describe diff
    fetch format-patch grep init log ls-files ls-remote ls-tree merge merge-base mv pull push rebase reset
    restore rev-list rev-parse revert rm shortlog show show-ref status switch symbolic-ref tag
    update-index update-ref
    """.split()  # noqa: SIM905
)
VERBS = PLAIN_VERBS | {"config", "reflog", "remote", "stash", "worktree"}
_VALUED = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")
_TAKES_MESSAGE = re.compile(r"-[a-z]*m|--message")
_EXEC = re.compile(r"-[a-z]*x|--exec")
_WITH_MESSAGE = ("commit", "merge", "stash", "tag")


def verb_at(words: Sequence[Word]) -> int | None:
    """None when there is none, or an expansion could change it."""
    is_value = False
    for at, word in enumerate(words):
        if word.splits or (word.dynamic and not is_value):
            return None
        if not is_value and not word.text.startswith("-"):
            return at
        is_value = not is_value and word.text in _VALUED
    return None


def verb_of(words: Sequence[Word]) -> str | None:
    at = verb_at(words)
    return None if at is None else words[at].text


def may_start_others(words: Sequence[Word]) -> bool:
    """Its hooks aside. Any verb that is not known here may be an alias or a program."""
    verb = verb_of(words)
    if verb == "rebase":
        return any(word.dynamic or _EXEC.match(word.text) for word in words)
    return bool(words) and verb not in VERBS


def unaliased(
    program: str, words: Sequence[Word], aliases: Collection[tuple[str, str]] = ()
) -> list[Word] | None:
    """The arguments of `git` that `git-push`, or an alias, stands for. None for any other program."""
    if program.startswith("git-"):
        return [Word.literal(program.removeprefix("git-")), *words]
    if program != "git":
        return None
    at, known = verb_at(words), dict((*aliases, *aliases_in(words)))
    if at is None or words[at].text in VERBS or words[at].text not in known:
        return list(words)
    return [*words[:at], *map(_in_alias, known[words[at].text].lstrip("!").split()), *words[at + 1 :]]


def _in_alias(text: str) -> Word:
    """Whichever shell fills in an expansion, its value is split into words afterwards."""
    return Word(text, SPLIT * len(text)) if "$" in text or "`" in text else Word.literal(text)


def aliases_in(words: Sequence[Word]) -> list[tuple[str, str]]:
    """Those that `-c alias.p=push` or `config alias.p push` sets."""
    found = []
    for at, word in enumerate(words):
        if word.text.startswith("alias."):
            name, equals, value = word.text.removeprefix("alias.").partition("=")
            found.append((name, value if equals else " ".join(each.text for each in words[at + 1 : at + 2])))
    return found


def undecided(words: Sequence[Word], named: Collection[str]) -> list[Word]:
    """The computed arguments that could be one of `named`. There are none where that is another verb."""
    verb = verb_of(words)
    if verb in VERBS and verb not in named and VERBS.intersection(named):
        further = verb_of(words[(verb_at(words) or 0) + 1 :])
        if verb in PLAIN_VERBS or (further and further not in named):
            return []
    before = ("", *(word.text for word in words))
    lacking = set(named) - {"git", *before}
    # A message is never taken for a flag, but may well be any other word.
    skips_message = verb in _WITH_MESSAGE and bool(lacking) and all(each.startswith("-") for each in lacking)
    return [
        word
        for word, option in zip(words, before, strict=False)
        if word.dynamic and (word.splits or not (skips_message and _TAKES_MESSAGE.fullmatch(option)))
    ]
