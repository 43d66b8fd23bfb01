"""Puts requests to the `handler` of a mocked host, and keeps the first fault."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from functools import partial

from pydantic import ValidationError

from dynobox.frozen import frozen
from dynobox.instruments.base import TrialContext
from dynobox.instruments.handlers import Reply, failed_at
from dynobox.instruments.http.responses import CannedResponse
from dynobox.suite.keys.cli_mocks import Handler
from dynobox.suite.keys.http import HostResponse
from dynobox.suite.node.process import NodeFailed

MAX_BODY_BYTES = 32 << 20
GRACE_SECONDS = 1.0  # an answer may be on its way from the handlers' process
FAILED = CannedResponse.refusal(500, "the handler of this host's mock failed")

Answer = Future[CannedResponse]


@frozen
class HostRequest:
    host: str
    method: str
    url: str
    path: str
    headers: Mapping[str, str]
    body: bytes


Responder = Callable[[HostRequest], Answer]


class HostHandlers:
    """The proxy's thread asks, the handlers' thread answers, and the trial's settles."""

    def __init__(self, trial: TrialContext) -> None:
        self._trial = trial
        self._lock = threading.Lock()
        self._pending: dict[Answer, tuple[Handler, HostRequest]] = {}
        self._counting = True
        self.fault: str | None = None

    def ask(self, handler: Handler, request: HostRequest) -> Answer:
        answer: Answer = Future()
        answer.set_running_or_notify_cancel()  # a client that leaves does not call the handler off
        with self._lock:
            self._pending[answer] = handler, request
        if len(request.body) > MAX_BODY_BYTES:
            self._finish(answer, NodeFailed(f"the request's body is larger than {MAX_BODY_BYTES >> 20} MiB"))
            return answer
        argument = {
            "method": request.method,
            "url": request.url,
            "path": request.path,
            "headers": request.headers,
            "body": request.body.decode(errors="replace"),
            "workDir": str(self._trial.dirs.work),
        }
        self._trial.handlers.call(handler, argument).add_done_callback(partial(self._replied, answer))
        return answer

    def settle(self, moment: str) -> None:
        """Fails the requests that still wait."""
        with self._lock:
            pending = list(self._pending)
        wait(pending, GRACE_SECONDS)
        for answer in pending:
            self._finish(answer, NodeFailed(f"it had not answered when {moment}"))

    def stop_counting(self) -> None:
        """What was left running may still ask, and is cut off when the trial ends."""
        self._counting = False

    def _replied(self, answer: Answer, reply: Reply) -> None:
        try:
            response = HostResponse.model_validate(reply.result()["response"], strict=True)
            self._finish(answer, CannedResponse.of_host(response))
        except NodeFailed as error:
            self._finish(answer, error)
        except RecursionError:
            self._finish(answer, NodeFailed("its response is nested too deeply"))
        except ValidationError as error:
            self._finish(
                answer, NodeFailed(f"it must return {{status, headers, body or json}}{_flaw(error)}")
            )

    def _finish(self, answer: Answer, outcome: CannedResponse | NodeFailed) -> None:
        with self._lock:
            if not (asked := self._pending.pop(answer, None)):
                return
            if self._counting and isinstance(outcome, NodeFailed):
                self.fault = self.fault or _fault(*asked, outcome)
        answer.set_result(FAILED if isinstance(outcome, NodeFailed) else outcome)


def _flaw(error: ValidationError) -> str:
    """Without the values, which may repeat the request."""
    first = error.errors()[0]
    if first["type"] == "model_type":
        return ", and returned no object"
    key = ".".join(map(str, first["loc"]))
    return f" ({key}{key and ': '}{first['msg'].removeprefix('Value error, ')})"


def _fault(handler: Handler, request: HostRequest, why: NodeFailed) -> str:
    """A query may hold a credential, also where the handler's own error quotes the URL."""
    url, _, query = request.url.partition("?")
    cause = failed_at(handler, why).replace(f"?{query}", "") if query else failed_at(handler, why)
    return f"the mock of {request.host} has no answer to {request.method} {url}, since its handler {cause}"
