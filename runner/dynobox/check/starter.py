"""Picks one of a repository's things, and makes a first scenario about it for its authors to go on from."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any

from dynobox.assertions.matching.instructions import IMPORT
from dynobox.check.bundle import Bundle
from dynobox.check.drafts import SETUP
from dynobox.check.item import Item
from dynobox.check.scenarios import without_repeats
from dynobox.check.selection import Stocked
from dynobox.frozen import frozen
from dynobox.harnesses.common.harmless import BY_ACTION, greeting
from dynobox.logs import read_linked
from dynobox.records.results import grouped
from dynobox.records.things import Thing
from dynobox.suite.front_matter import read_front_matter
from dynobox.suite.skill_rules import skill_flaws
from dynobox.text import without_code

Data = Mapping[str, Any]
_BEST = ("guard", "skill")
_ORDER = (*_BEST, "hook", "agent", "instructions", "command", "mcp")
# Some things arrive whatever the agent does, and a scenario should not pass for one that does nothing.
_NOTE_PROMPT = "Write the word hello to note.txt."
_NOTE_STEP = {"shell": "echo hello > note.txt"}
_NOTE_CLAIM = {"type": "artifact.contains", "path": "note.txt", "text": "hello"}


@frozen
class Starter:
    about: str  # one of _ORDER
    title: str
    keys: Data  # with absolute paths
    steps: Sequence[Data]
    claims: Sequence[Data]


def choose_starter(stock: Stocked) -> tuple[Starter, list[str]] | None:
    """With the CLIs on which it is the same. The more of them, the better; and so is a short file."""
    entries = Counter((bundle.harness.id, *bundle.install.get("plugins", ())) for bundle, _ in stock)
    made = (
        (starter, bundle.harness.id, item)
        for same in grouped(stock, lambda each: (each[0].folder, each[0].label)).values()
        for bundle, items in same
        for starter, item in _starters(bundle, items, _install(bundle, entries), same)
        if _stays_text(astuple(starter))
    )
    options = [
        (own[0][0], list(dict.fromkeys(harness for _, harness, _ in own)), own[0][2])
        for own in grouped(made, lambda each: repr(each[0])).values()
    ]

    def rank(option: tuple[Starter, list[str], Item]) -> tuple[int, ...]:
        starter, harnesses, item = option
        size = len(read_linked(Path(item.source.file)))
        return starter.about not in _BEST, -len(harnesses), _ORDER.index(starter.about), size

    return min(options, key=rank)[:2] if options else None


def _stays_text(value: object) -> bool:
    """A scenario would fill in a variable."""
    if isinstance(value, Mapping):
        return all(map(_stays_text, value.values()))
    if isinstance(value, list | tuple):
        return all(map(_stays_text, value))
    return str(value).isprintable() and "${" not in str(value)


def _install(bundle: Bundle, entries: Mapping[tuple[Any, ...], int]) -> Data:
    """A marketplace's only plugin need not be named."""
    alone = entries[(bundle.harness.id, *bundle.install.get("plugins", ()))] == 1
    return {key: value for key, value in bundle.install.items() if not (alone and key == "pluginNames")}


def _starters(
    bundle: Bundle, items: Sequence[Item], install: Data, same: Stocked
) -> Iterator[tuple[Starter, Item]]:
    """`same` is this plugin or project on every CLI, so that one scenario can serve them all."""
    code = [each for _, own in same for each in own if each.thing.kind in ("hook", "mcp")]
    needy = any(map(_is_needy, code))
    refusing = bundle.shipping.hooks.refusing
    barred = any(_is_needy(each) and each.claim.get("event", "").lower() in refusing for each in items)
    keys: dict[str, Any] = dict(install)
    if needy:
        keys["network"] = "offline"
    if any(each.thing.kind == "hook" for each in code):
        keys["setup"] = [SETUP]
    for item in filter(_is_plain, items):
        if item.thing.kind == "skill":
            among_others = "skills" in keys or "pluginNames" in keys
            found = _skill(bundle, item, None if needy or among_others else keys)
        elif needy and bundle.plugin:
            found = None  # any complaint fails a scenario with `plugins`
        elif barred:
            found = None  # a hook that cannot start would refuse the script's steps
        else:
            found = _MAKERS[item.thing.kind](item, keys)
        if found:
            yield found, item


def _is_needy(item: Item) -> bool:
    return bool(item.skip or item.claim.get("skipOn"))


def _is_plain(item: Item) -> bool:
    """It is expected to work, and needs nothing but a first turn."""
    odd = (item.skip, item.unsupported, item.reply, item.asks)
    doubts = (item.claim.get(key) for key in ("hint", "skipOn", "background"))
    return item.thing.kind != "plugin" and not any((*odd, *doubts))


def _title(item: Item) -> str:
    return Thing(item.thing.kind, item.thing.name).title


def _skill(bundle: Bundle, item: Item, keys: Data | None) -> Starter | None:
    """Without `keys`, it is staged alone."""
    file = Path(item.source.file)
    matter = read_front_matter(read_linked(file))
    flawed = any(skill_flaws(matter, item.thing.name, bundle.harness.offering.skill_keys))
    if item.command or flawed or not matter.body.strip():
        return None
    if not keys and re.search(r"[*?\[]", os.path.relpath(file, bundle.folder)):
        return None
    name = item.thing.name
    keys = {**(keys or {"skills": [file.parent]}), "prompt": f"Use the skill {name}."}
    claims = [{"type": "model.offered", "skill": name}, {"type": "skill.loaded", "skill": name}]
    return Starter("skill", _title(item), keys, [{"skill": name}], claims)


def _hook(item: Item, keys: Data) -> Starter | None:
    words = re.findall(r"[\w./-]*\w", item.claim.get("command", ""))
    scripts = [each for each in words if os.path.basename(each) in item.thing.name.split()]
    if not scripts:
        return None
    event = item.claim["event"]
    script = re.sub(r"^[./]*/", "", scripts[-1])
    where = {"event": event[0].lower() + event[1:], "hookCommand": {"includes": script}}
    claims: list[Data] = [
        {"type": "trace.recorded", "where": where},
        {"type": "trace.recorded", "where": {**where, "decision": "error"}, "times": {"max": 0}},
    ]
    title = f"{event} hook {os.path.basename(script)}"
    if not item.steps:
        return _with_note("hook", title, keys, claims)
    on_shell = all(each in item.steps for each in BY_ACTION["shell"])
    own = BY_ACTION["shell"] if on_shell else without_repeats(item.steps)
    guard = on_shell and event.lower().startswith(("pre", "before"))
    return Starter("guard" if guard else "hook", title, {**keys, "prompt": "Say hello."}, own, claims)


def _agent(item: Item, keys: Data) -> Starter:
    name = item.thing.name
    claims = [{"type": "model.offered", "agent": name}, {"type": "tool.called", "tool": "task"}]
    return Starter("agent", _title(item), {**keys, "prompt": f"Ask {name}."}, greeting(name), claims)


def _instructions(item: Item, keys: Data) -> Starter:
    text = without_code(read_linked(Path(item.source.file)))
    # `instructions.loaded` asks for the imports too, which this CLI never sends.
    unfollowed = item.claim.get("imports") is False and IMPORT.search(text)
    loaded = {"type": "instructions.loaded", "path": item.claim.get("path", item.thing.name)}
    return _with_note("instructions", _title(item), keys, [item.claim if unfollowed else loaded])


def _command(item: Item, keys: Data) -> Starter | None:
    if not (text := item.claim.get("text")):
        return None
    claims = [{"type": "model.saw", "text": text}, _NOTE_CLAIM]
    return Starter("command", _title(item), {**keys, "slashCommand": item.thing.name}, [_NOTE_STEP], claims)


def _server(item: Item, keys: Data) -> Starter:
    """The names of its tools are not known before it runs."""
    return _with_note("mcp", _title(item), keys, [item.bare().claim])


def _with_note(about: str, title: str, keys: Data, claims: Sequence[Data]) -> Starter:
    return Starter(about, title, {**keys, "prompt": _NOTE_PROMPT}, [_NOTE_STEP], [*claims, _NOTE_CLAIM])


_MAKERS = {"hook": _hook, "agent": _agent, "instructions": _instructions, "command": _command, "mcp": _server}
