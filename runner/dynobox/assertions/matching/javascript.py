"""Rewrites a JavaScript regular expression for the `regex` package."""

import re

from dynobox.records.regexes import Regex

MAX_SIZE = 100_000  # with counted repeats written out, which is how the engine compiles them

_ENDS = r"\n\r\u2028\u2029"
_SETS = {
    "d": "0-9",
    "w": "A-Za-z0-9_",
    "s": r"\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff",
}
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "f": "\f", "v": "\v", "b": "\b"}
_ANY = "(?s:.)"
_WORD = "(?-i:[A-Za-z0-9_])"
_EDGES = {
    "b": f"(?:(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD}))",
    "B": f"(?:(?<={_WORD})(?={_WORD})|(?<!{_WORD})(?!{_WORD}))",
}
_FLAGS = Regex(r"\(\?([a-z]+)\)")
_REPEAT = Regex(r"(?:[*+?]|\{([0-9]+)(?:,[0-9]*)?\})\??")
_GROUP = Regex(r"\((?:\?(?::|<?[=!]|<((?!\d)[\w$]+)>)|(?!\?))")
_CLASS = Regex(r"\[(\^?)((?:\\.|[^\]\\])*)\]", re.DOTALL)
_REFERENCE = Regex(r"\\(?:k<([^>]*)>|([1-9][0-9]{0,5}))")
_ESCAPE = Regex(
    r"\\(?:u(?P<high>[dD][89abAB][0-9a-fA-F]{2})\\u(?P<low>[dD][c-fC-F][0-9a-fA-F]{2})"
    r"|(?P<hex>x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|u\{[0-9a-fA-F]{1,6}\})"
    r"|c(?P<control>[A-Za-z])|(?P<octal>[0-3][0-7]{0,2}|[4-7][0-7]?)|(?P<set>[pP]\{[\w=]+\}|[dDwWsS])|(?P<other>.))",
    re.DOTALL,
)


def _atom(source: str, at: int) -> tuple[str, bool, int]:
    """One character or set: its translation, whether it is a set, and where it ends."""
    char, end = source[at], at + 1
    if char == "\\":
        found = _ESCAPE.match(source, at)
        if not found:
            raise ValueError("it ends with a backslash")
        end = found.end()
        if name := found["set"]:
            members = _SETS.get(name.lower())
            return (f"[{'^' * name.isupper()}{members}]" if members else found[0]), True, end
        if found["high"]:
            char = chr(0x10000 + (int(found["high"], 16) - 0xD800 << 10) + int(found["low"], 16) - 0xDC00)
        elif found["hex"]:
            char = chr(int(found["hex"].strip("xu{}"), 16))
        elif found["control"]:
            char = chr(ord(found["control"]) % 32)
        elif found["octal"]:
            char = chr(int(found["octal"], 8))
        else:
            char = _CONTROLS.get(found["other"], found["other"])
    return (char if char.isalnum() else f"\\U{ord(char):08x}"), False, end


def _class(body: str, negated: bool) -> str:
    plain, choices, at = "", [], 0
    while at < len(body):
        first, is_set, at = _atom(body, at)
        if is_set:
            choices.append(first)
        elif body[at : at + 1] == "-" and at + 1 < len(body) and not (last := _atom(body, at + 1))[1]:
            plain, at = f"{plain}{first}-{last[0]}", last[2]
        else:
            plain += first
    if plain and not choices:
        return f"[{'^' * negated}{plain}]"
    either = "|".join([*choices, f"[{plain}]"] if plain else choices) or "(?!)"
    # Atomic, so that members which overlap give the engine nothing to backtrack into.
    return f"(?:(?!{either}){_ANY})" if negated else f"(?>{either})"


def _groups(source: str) -> list[str | None]:
    """The name of each capturing group, in order."""
    names: list[str | None] = []
    for token in re.finditer(r"\\.|\[(?:\\.|[^\]\\])*\]?|\(", source, re.DOTALL):
        group = _GROUP.match(source, token.start())
        if group and (group[1] or group[0] == "("):
            names.append(group[1])
    return names


def translate(source: str, *, never: str = "") -> str:  # noqa: C901 (one branch per token)
    """Raises ValueError with the cause. Tests of position named in `never` (`^`, `$`) are made to fail."""
    flags = ""
    if lead := _FLAGS.match(source):
        flags, source = lead[1], source[lead.end() :]
        if unknown := set(flags) - set("dgimsu"):
            raise ValueError(f"the flag '{min(unknown)}' is not supported")
    anchors = {"^": f"(?<![^{_ENDS}])", "$": f"(?![^{_ENDS}])"} if "m" in flags else {"^": r"\A", "$": r"\Z"}
    names = _groups(source)
    out, at = ["(?i)" if "i" in flags else ""], 0
    repeatable: list[bool] = []  # of each open group; a lookbehind is not
    sizes, last = [0], 0  # the size of each open group, and of the item that a repeat would apply to
    while at < len(source):
        char, end, size = source[at], at + 1, 1
        if repeat := _REPEAT.match(source, at):
            if not last:
                raise ValueError(f"'{repeat[0]}' has nothing to repeat")
            sizes[-1] += last * max(0, int(repeat[1] or 1) - 1)
            piece, end, size = repeat[0], repeat.end(), 0
        elif char == "(":
            group = _GROUP.match(source, at)
            if not group:
                raise ValueError(f"JavaScript has no group that starts with '{source[at : at + 3]}'")
            sizes.append(0)
            repeatable.append(group[0] not in ("(?<=", "(?<!"))
            piece, end, size = "(" if group[1] else group[0], group.end(), 0
        elif char == ")":
            if len(sizes) == 1:
                raise ValueError("a ')' closes nothing")
            piece, size = char, sizes.pop() + 1
        elif char == "[":
            members = _CLASS.match(source, at)
            if not members:
                raise ValueError("a '[' is never closed")
            piece, end = _class(members[2], bool(members[1])), members.end()
        elif char in "^$|":
            piece, size = "(?!)" if char in never else anchors.get(char, char), 0
        elif char == ".":
            piece = _ANY if "s" in flags else f"[^{_ENDS}]"
        elif char == "\\" and source[end : end + 1] in _EDGES:
            piece, end, size = _EDGES[source[end]], end + 1, 0
        elif (reference := _REFERENCE.match(source, at)) and int(reference[2] or 0) <= len(names):
            if not reference[2] and reference[1] not in names:
                raise ValueError(f"no group is named '{reference[1]}'")
            number = reference[2] or names.index(reference[1]) + 1
            # In JavaScript, a reference to a group that took no part matches the empty text.
            piece, end = f"(?({number})\\g<{number}>)", reference.end()
        else:
            piece, _, end = _atom(source, at)
        out.append(piece)
        sizes[-1] += size
        last, at = 0 if char == ")" and not repeatable.pop() else size, end
        if sizes[-1] > MAX_SIZE:
            raise ValueError(f"it repeats more than {MAX_SIZE:,} times")
    if len(sizes) > 1:
        raise ValueError("a '(' is never closed")
    return "".join(out)
