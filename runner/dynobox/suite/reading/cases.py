"""Turns one written scenario into one draft for each of its cases, and gives each an id and a name."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from pydantic import Field

from dynobox.records.regexes import Regex
from dynobox.redaction.names import is_secret
from dynobox.redaction.secrets import Secrets
from dynobox.suite.keys.fields import Text, Vars
from dynobox.suite.keys.scenario import Case
from dynobox.suite.reading.document import BadFile, leaves
from dynobox.suite.reading.review import Review
from dynobox.suite.variables import expand
from dynobox.values import Located, Value

MAX_EXPANDED = 500_000  # values in all the cases of one file
_VARIABLE = Regex(r"\$\{(\w+)\}")


class _Heading(Value):
    """The keys that are needed before variables can be replaced."""

    id: Text | None = None
    name: Text | None = None
    vars: Vars = Field(default_factory=dict)
    cases: tuple[Case, ...] = Field(default=(), min_length=1)


@dataclass
class Draft:
    data: Located  # without its heading, and with no variable replaced yet
    id: str
    name: str
    vars: dict[str, str]
    family: str  # the id that its cases share
    derived: bool  # the id was made from the name
    size: int = 0  # the values that it expands to, if it has cases or variables
    shown: dict[str, str] = field(default_factory=dict)  # `vars`, redacted
    private: "Draft | None" = None  # titled with its secrets, as a script file or a glob may know it


def slug(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9]+", "-", plain)[:80].strip("-") or f"scenario-{digest(name)}"


def digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:6]


def drafts_of(written: Located, review: Review, room: int = MAX_EXPANDED) -> list[Draft]:
    """`room` is what the scenarios before this one have left of the file's limit."""
    data, top = Located(), Located()
    for key, value in written.items():
        (top if key in _Heading.model_fields else data)[key] = value
    data.source = top.source = written.source
    data.lines = top.lines = written.lines
    heading = review.validate(_Heading, top, written.source, "a scenario")
    if heading and not (heading.id or heading.name):
        review.refuse(written.source, "a scenario needs a 'name' or an 'id'")
    if not heading or not (title := heading.name or heading.id):
        # A stand-in, so that the scenario's other errors are reported as well.
        stand_in = f"line-{written.source.line}"
        return (
            [] if "cases" in top or "vars" in top else [Draft(data, stand_in, stand_in, {}, stand_in, True)]
        )
    texts = [str(value) for value, _ in leaves(data, data.source)] if heading.cases or heading.vars else []
    base = sum(1 + len(text) // 100 for text in texts) + len(heading.vars)
    uses = Counter(_VARIABLE.findall(" ".join((title, heading.id or "", *texts))))
    drafts = []
    for case in heading.cases or (Case(vars={}),):
        values = {**heading.vars, **case.vars}
        size = base + sum(uses[key] * len(value) for key, value in values.items()) // 100
        if (room := room - size) < 0:
            raise BadFile(
                written.source, f"the cases expand to more than {MAX_EXPANDED:,} values; split the file"
            )
        shown = _redacted(values, data.get("env"), review)
        drafts.append(Draft(data, "", "", values, "", heading.id is None, size, shown))
    public = _titled(drafts, title, heading)
    if any(draft.shown != draft.vars for draft in drafts):
        private = _titled([replace(draft, shown=draft.vars) for draft in drafts], title, heading)
        for draft, other in zip(public, private, strict=True):
            draft.private = other if draft.shown != draft.vars or other.id != draft.id else None
    return public


def _redacted(values: dict[str, str], env: object, review: Review) -> dict[str, str]:
    """A variable is also secret when an `env` hands it on under a secret's name, or as part of one."""
    given = [(name, str(value)) for name, value in (env.items() if isinstance(env, Mapping) else ())]
    variables = [*values.items(), *given]
    for name, value in (*given, *review.suite_env):
        if (filled := expand(value, values)) != value:
            variables.append((name, _VARIABLE.sub("", filled)))  # a trial fills in the rest
    secrets = Secrets.among((pair for pair in variables if "${" not in pair[1]), review.secret_names)
    review.secrets.update(secrets.names)
    return {name: secrets.text(value) for name, value in values.items()}


def _titled(drafts: list[Draft], title: str, heading: _Heading) -> list[Draft]:
    for draft in drafts:
        draft.name = expand(title, draft.shown)
        draft.id = draft.family = expand(heading.id, draft.shown) or slug(draft.name)
    if heading.cases:
        _tell_apart(drafts, heading.cases)
    return drafts


def _tell_apart(drafts: Sequence[Draft], cases: tuple[Case, ...]) -> None:
    ids, names = Counter(draft.id for draft in drafts), Counter(draft.name for draft in drafts)
    for number, (draft, case) in enumerate(zip(drafts, cases, strict=True), 1):
        if case.id or ids[draft.id] > 1:
            draft.id += f"-{case.id or number}"
        if case.name or names[draft.name] > 1:
            shown = {key: draft.shown[key] for key in case.vars if not is_secret(key, case.vars[key])}
            values = ", ".join(f"{key}={' '.join(value.split())[:40]}" for key, value in shown.items())
            draft.name += f" ({case.name or case.id or values or number})"
    names = Counter(draft.name for draft in drafts)
    for number, draft in enumerate(drafts, 1):
        if names[draft.name] > 1:
            draft.name += f" #{number}"
