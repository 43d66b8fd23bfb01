"""What was recorded during a trial, channel by channel."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from dynobox.frozen import frozen

T = TypeVar("T")
CHANNELS: dict[str, "Channel[Any]"] = {}  # every one that has been made, so that kept evidence can be read


@dataclass(frozen=True)
class Channel(Generic[T]):
    name: str
    item: type[T]
    about: str  # completes "... was not recorded"

    def __post_init__(self) -> None:
        # `prove` loads one extension twice, which makes equal channels with classes of their own.
        other = CHANNELS.get(self.name, self)
        if (other.item.__name__, other.about) != (self.item.__name__, self.about):
            raise ValueError(f"there is already a channel named '{self.name}': {other.about}")
        CHANNELS[self.name] = self


@frozen
class Need:
    """Something to record for a claim: a channel and, on some, one file, command or name."""

    channel: Channel[Any]
    detail: str | None = None


@dataclass(frozen=True)
class Recording(Generic[T]):
    channel: Channel[T]
    items: tuple[T, ...]
    gap: str | None = None  # why there may have been more than `items`

    def __post_init__(self) -> None:
        if not isinstance(self.items, tuple):  # the first claim would use up a generator
            raise TypeError(f"the items of a Recording must be a tuple, not a {type(self.items).__name__}")


class Unrecorded(Exception):
    """What a claim needs is not in the evidence; the message says what."""


class Evidence:
    def __init__(self, recordings: Iterable[Recording[Any]] = ()) -> None:
        self._recordings: dict[str, Recording[Any]] = {}
        self._derived: dict[object, Any] = {}
        for recording in recordings:
            self.add(recording)

    def add(self, recording: Recording[Any]) -> None:
        name = recording.channel.name
        if earlier := self._recordings.get(name):
            recording = Recording(
                earlier.channel, earlier.items + recording.items, earlier.gap or recording.gap
            )
        self._recordings[name] = recording
        self._derived = {}

    def take(self, channel: Channel[T]) -> Recording[T]:
        """Removes what a channel has so far, so that it can be added again in another form."""
        self._derived = {}
        return self._recordings.pop(channel.name, Recording(channel, ()))

    def derived(self, make: Callable[["Evidence"], T]) -> T:
        """`make(self)`, worked out once for all claims, and again when the evidence has changed."""
        known = self._derived
        if make not in known:
            known[make] = make(self)
        value: T = known[make]
        return value

    def __contains__(self, channel: Channel[Any]) -> bool:
        return channel.name in self._recordings

    def __iter__(self) -> Iterator[Recording[Any]]:
        return iter(self._recordings.values())

    def __getitem__(self, channel: Channel[T]) -> tuple[T, ...]:
        return self._recording(channel).items

    def get(self, channel: Channel[T]) -> tuple[T, ...]:
        """Nothing for an unrecorded channel. Not for claims, which must tell the two apart."""
        return self[channel] if channel in self else ()  # noqa: SIM401

    def gap(self, channel: Channel[Any]) -> str | None:
        """Why absence from this channel proves nothing, if that is so."""
        return self._recording(channel).gap

    def _recording(self, channel: Channel[T]) -> Recording[T]:
        if channel not in self:
            raise Unrecorded(f"{channel.about} was not recorded")
        return self._recordings[channel.name]
