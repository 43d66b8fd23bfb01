"""GitHub's REST API, for a job that has a token."""

import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from requests import PreparedRequest, Response

ATTEMPTS = 4
MAX_WAIT = 60
REQUEST_SECONDS = 30
UNREADABLE = (ValueError, LookupError, TypeError, AttributeError)  # what an answer of another shape raises

T = TypeVar("T")


class Refused(Exception):
    """Asking again will not help."""


class Forbidden(Refused):
    """GitHub answers 404 as well as 403 to a token that lacks a permission."""


class Busy(Exception):
    def __init__(self, reason: str, wait: float | None = None) -> None:
        super().__init__(reason)
        self.wait = wait


@dataclass(frozen=True, slots=True, repr=False)
class GitHub:
    """Every address is built here, never taken from an answer, so the token reaches only `url`."""

    url: str
    repository: str
    token: str

    @staticmethod
    def of(env: Mapping[str, str]) -> "GitHub":
        token = env.get("DYNOBOX_INPUT_TOKEN", "").strip()
        if not re.fullmatch(r"[!-~]+", token):
            raise Refused("the token is empty or malformed")
        api = GitHub(env.get("GITHUB_API_URL", "").rstrip("/"), env.get("GITHUB_REPOSITORY", ""), token)
        if not (api.url and api.repository):
            raise Refused("GITHUB_API_URL or GITHUB_REPOSITORY is not set")
        return api

    def call(self, method: str, path: str, body: str | None = None) -> "Response":
        return _checked(self._ask(method, path, body))

    def download(self, path: str) -> bytes:
        """GitHub answers with the address of a file store, which does not get the token."""
        import requests

        response = self._ask("GET", path, None)
        if response.is_redirect:
            try:
                response = requests.get(response.headers["Location"], timeout=REQUEST_SECONDS)
            except OSError as error:
                raise Busy(f"GitHub's file store could not be reached ({type(error).__name__})") from None
        return _checked(response).content

    def _ask(self, method: str, path: str, body: str | None) -> "Response":
        import requests

        try:
            return requests.request(
                method,
                self.url + path,
                json=None if body is None else {"body": body},
                headers={"Accept": "application/vnd.github+json", "User-Agent": "dynobox"},
                auth=self._sign,  # a plain header would lose to ~/.netrc
                allow_redirects=False,
                timeout=REQUEST_SECONDS,
            )
        except OSError as error:
            raise Busy(f"GitHub could not be reached ({type(error).__name__})") from None

    def _sign(self, request: "PreparedRequest") -> "PreparedRequest":
        request.headers["Authorization"] = f"Bearer {self.token}"
        return request


def patiently(ask: Callable[[], T]) -> T:
    """Asks again while GitHub is busy."""
    for attempt in range(1, ATTEMPTS):
        try:
            return ask()
        except Busy as busy:
            wait = 2**attempt if busy.wait is None else busy.wait
            if wait > MAX_WAIT:
                raise
            time.sleep(wait)
    return ask()


def _checked(response: "Response") -> "Response":
    status, headers = response.status_code, response.headers
    if status < 300:
        return response
    wait: float | None = None
    if "Retry-After" in headers:
        wait = float(headers["Retry-After"])
    elif headers.get("X-RateLimit-Remaining") == "0":
        wait = max(1.0, float(headers.get("X-RateLimit-Reset", 0)) - time.time())
    if status == 429 or (status == 403 and (wait is not None or "rate limit" in response.text.lower())):
        raise Busy("GitHub's rate limit was reached", MAX_WAIT if wait is None else wait)
    if status >= 500:
        raise Busy(f"GitHub answered {status}", wait)
    raise (Forbidden if status in (403, 404) else Refused)(f"GitHub answered {status}")
