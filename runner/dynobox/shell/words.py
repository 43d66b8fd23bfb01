"""A shell word after unquoting, and what can be known of it before it runs."""

import re

from dynobox.frozen import frozen
from dynobox.shell.limits import Allowance

QUOTED, EXPANDED, SPLIT = "\0", "\1", "\2"

_GLOB = re.compile(r"[*?(]|\[[!^]?\]?(?:\[:\w+:\]|[^\[\]])*(?<!\[)\]")
_HOLE = re.compile(rf"[{EXPANDED}{SPLIT}]+|{_GLOB.pattern}")
_KNOWN_FOLDER = re.compile(r"\$(?:HOME|PWD|\{HOME\}|\{PWD\}|\(pwd\))(?=/|$)")
_FLAGS = re.compile(r"-[A-Za-z]*")
_RANGE = re.compile(r"(-?\d{1,9})\.\.(-?\d{1,9})(?:\.\.-?(\d{1,9}))?|([a-zA-Z])\.\.([a-zA-Z])")
_ESCAPE = re.compile(r"\\(x[\da-fA-F]{1,2}|u[\da-fA-F]{1,4}|U[\da-fA-F]{1,8}|[0-7]{1,3}|c.|.)", re.S)
_LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))
_MAX_BRACE_WORDS = 256


@frozen
class Word:
    text: str
    shape: str
    """As long as `text`: a bare character is itself, any other is QUOTED, EXPANDED or SPLIT."""
    value: str | None = None
    """What its expansions come to, where the text settles that."""

    @classmethod
    def literal(cls, text: str) -> "Word":
        return cls(text, QUOTED * len(text))

    def __getitem__(self, part: slice) -> "Word":
        return Word(self.text[part], self.shape[part])

    def __add__(self, other: "Word") -> "Word":
        return Word(self.text + other.text, self.shape + other.shape)

    @property
    def dynamic(self) -> bool:
        return EXPANDED in self.shape or SPLIT in self.shape or bool(_GLOB.search(self.shape))

    @property
    def settled(self) -> "Word":
        return self if self.value is None else Word.literal(self.value)

    @property
    def in_known_folder(self) -> bool:
        """Whether all that is computed in it is the name of HOME or the current folder."""
        start = _KNOWN_FOLDER.match(self.text)
        return start is not None and not self[start.end() :].dynamic

    @property
    def splits(self) -> bool:
        """Whether it may become any number of arguments, of which nothing is known."""
        start = _KNOWN_FOLDER.match(self.text)
        return SPLIT in self.shape[start.end() if start else 0 :]

    @property
    def ends(self) -> tuple[str, str]:
        """The fixed start and end of a dynamic word."""
        holes = list(_HOLE.finditer(self.shape))
        head = "/" if _KNOWN_FOLDER.match(self.text) else self.text[: holes[0].start()]
        return head, self.text[holes[-1].end() :]

    def may_be(self, text: str) -> bool:
        """Whether it could come to `text`, to a path that ends so, or to a flag that holds it."""
        if self.splits:
            return True
        if not self.dynamic:
            return self.text == text
        head, tail = self.ends
        if text.startswith("-"):
            return (text.startswith(head) or head == f"{text}=" or bool(_FLAGS.fullmatch(head))) and (
                text.endswith(tail) or "=" in self.text
            )
        can_start = text.startswith(head) or head.startswith(("/", ".", "~")) or head.endswith("=")
        return can_start and (text.endswith((tail, "/")) or tail.endswith((f"/{text}", f"={text}")))

    @property
    def is_stream(self) -> bool:
        """Whether, as a path, it names another command's output instead of a file."""
        return self.text == "-" or self.text.startswith(("<(", "/dev/stdin", "/dev/fd/", "/proc/self/fd/"))

    @property
    def base(self) -> "Word":
        """What follows the last slash that is not inside an expansion."""
        at = self.text.rfind("/")
        while at >= 0 and self.shape[at] in (EXPANDED, SPLIT):
            at = self.text.rfind("/", 0, at)
        return self[at + 1 :]

    def filled_at(self, placeholder: str) -> "Word":
        """This word, where xargs or find will replace `placeholder`."""
        if not placeholder or placeholder not in self.text:
            return self
        shape, at = [], 0
        for piece in self.text.split(placeholder):
            shape.append(self.shape[at : at + len(piece)])
            at += len(piece) + len(placeholder)
        return Word(self.text, (EXPANDED * len(placeholder)).join(shape))


def joined(words: list[Word], gap: str = " ") -> Word:
    value = None
    if any(word.value is not None for word in words) and not any(word.settled.dynamic for word in words):
        value = gap.join(word.settled.text for word in words)
    return Word(gap.join(word.text for word in words), gap.join(word.shape for word in words), value)


def decode_ansi(body: str) -> str:
    """The value of `$'body'`."""
    return _ESCAPE.sub(_unescape, body).partition("\0")[0]


def _unescape(match: re.Match[str]) -> str:
    kind, rest = match[1][0], match[1][1:]
    if kind in "01234567":
        return chr(int(match[1], 8) & 0xFF)
    if not rest:
        return _LETTERS.get(kind, match[0])
    code = ord(rest) & 0x1F if kind == "c" else int(rest, 16)
    return "\ufffd" if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF else chr(code)


def expand_braces(word: Word, allowance: Allowance) -> list[Word]:
    """The words that `a{b,c}` or `{1..3}` stands for; too many of them stay one dynamic word."""
    done: list[Word] = []
    todo = [word]
    while todo:
        current = todo.pop()
        choices = _expand_one(current, allowance) if "{" in current.shape else []
        if not choices and (current.text or current is word):
            done.append(current)
        todo += reversed(choices)
        if len(done) + len(todo) > _MAX_BRACE_WORDS:
            return [Word(word.text, SPLIT * len(word.text))]
    return done


def _expand_one(word: Word, allowance: Allowance) -> list[Word]:
    """Expand the leftmost group that has choices."""
    groups: list[list[int]] = []
    opened: list[list[int]] = []
    for mark in re.finditer("[{,}]", word.shape):
        if mark[0] == "{":
            opened.append([mark.start()])
        elif opened:
            opened[-1].append(mark.start())
            if mark[0] == "}":
                cuts = opened.pop()
                if len(cuts) > 2 or _RANGE.fullmatch(word.shape, cuts[0] + 1, cuts[1]):
                    groups.append(cuts)
    if not groups:
        return []
    cuts = min(groups)
    middles = [word[cuts[n] + 1 : cuts[n + 1]] for n in range(len(cuts) - 1)]
    if len(middles) == 1 and (bounds := _RANGE.fullmatch(middles[0].text)):
        middles = [Word.literal(text) for text in _sequence(bounds)]
    allowance.spend(len(middles) * len(word.text))
    return [word[: cuts[0]] + middle + word[cuts[-1] + 1 :] for middle in middles]


def _sequence(bounds: re.Match[str]) -> list[str]:
    first, last = map(ord, bounds.group(4, 5)) if bounds[4] else map(int, bounds.group(1, 2))
    way = 1 if first <= last else -1
    numbers = range(first, last + way, way * (int(bounds[3] or 1) or 1))[: _MAX_BRACE_WORDS + 1]
    if bounds[4]:
        return [chr(number) for number in numbers]
    ends = bounds.group(1, 2)
    width = max(map(len, ends)) if any(re.match(r"-?0\d", end) for end in ends) else 0
    return [str(number).zfill(width) for number in numbers]
