"""What answers a call of a mocked program."""

import itertools
import json
from collections.abc import Callable, Mapping
from functools import partial

from pydantic import ValidationError

from dynobox.frozen import frozen
from dynobox.instruments.handlers import Handlers, failed_at
from dynobox.suite.keys.cli_mocks import CliMock, Handler, MockResponse
from dynobox.suite.node.process import NodeFailed


@frozen
class ShimCall:
    name: str
    args: tuple[str, ...]
    cwd: str
    env: Mapping[str, str]
    ancestors: tuple[str, ...]  # command lines

    @classmethod
    def read(cls, line: bytes) -> "ShimCall":
        call = json.loads(line)
        args, ancestors = (tuple(map(_text, call[key])) for key in ("args", "ancestors"))
        return cls(call["name"], args, _text(call["cwd"]), dict(call["env"]), ancestors)


def _text(value: object) -> str:
    return str(value).encode(errors="replace").decode()


class NoAnswer(Exception):
    """Fails the trial; the message completes "the mock of NAME ..."."""


Answerer = Callable[[ShimCall], MockResponse]  # gets one call at a time


def answerer(mock: CliMock, handlers: "CliHandlers") -> Answerer:
    if mock.handler:
        return partial(handlers.answer, mock.handler)
    responses = mock.responses or ()
    after = mock.response or (responses[-1] if mock.on_exhausted == "repeat-last" else mock.on_exhausted)
    numbers = itertools.count(1)

    def answer(request: ShimCall) -> MockResponse:
        number = next(numbers)
        if number <= len(responses):
            return responses[number - 1]
        if isinstance(after, MockResponse):
            return after
        raise NoAnswer(
            f"ran out of responses: it has {len(responses)}, and this was call {number}; "
            "add a response or set onExhausted"
        )

    return answer


class CliHandlers:
    """Once one has failed, none is asked again."""

    def __init__(self, handlers: Handlers) -> None:
        self._handlers = handlers
        self._broken: str | None = None
        self._busy = False

    def close(self) -> bool:
        """Whether a call was left unanswered, and so is missing from the log."""
        busy = self._busy
        self._broken = "was called after the trial ended"
        self._handlers.close()
        return busy

    def answer(self, handler: Handler, request: ShimCall) -> MockResponse:
        if self._broken:
            raise NoAnswer(self._broken)
        call = {"argv": request.args, "cwd": request.cwd, "env": dict(request.env)}
        self._busy = True
        try:
            reply = self._handlers.ask(handler, call)
            return MockResponse.model_validate(reply["response"])
        except NodeFailed as error:
            why = error
        except ValidationError:
            why = NodeFailed(f"it returned {reply['shown']}, not {{exitCode, stdout, stderr}}")
        finally:
            self._busy = False
        self._broken = f"has no answer, since a handler {failed_at(handler, why)}"
        raise NoAnswer(self._broken)
