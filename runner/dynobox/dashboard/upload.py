"""`run --save-run`: where the summary goes, settled before the run, and its upload after."""

from collections.abc import Callable
from dataclasses import field
from datetime import UTC, datetime
from secrets import token_hex

from dynobox.dashboard.client import Rejected, check_token, post
from dynobox.dashboard.summary import condense
from dynobox.dashboard.tokens import API_URL, TOKEN, UPLOAD_URL, Env, api_address, checked_url, token_for
from dynobox.frozen import frozen
from dynobox.records.errors import DynoboxError, UsageError
from dynobox.records.results import Outcome
from dynobox.redaction.secrets import Secrets

Warn = Callable[[str], None]


@frozen
class Uploader:
    url: str
    token: str | None = field(repr=False)
    warn: Warn

    def save(self, outcome: Outcome, secrets: Secrets) -> str | None:
        """Gives the line to print. A failure only warns, so that it never changes a verdict."""
        secrets |= Secrets.among([(TOKEN, self.token or "")])
        try:
            run = condense(outcome, token_hex(8), datetime.now(UTC), secrets)
            return post(self.url, self.token, run.to_bytes(), run.id)
        except (DynoboxError, ValueError) as error:
            self.warn(f"the run was not saved: {error}")
            return None


def destination(env: Env, warn: Warn) -> Uploader:
    if url := env.get(UPLOAD_URL, "").strip():
        return Uploader(checked_url(url, UPLOAD_URL), None, warn)
    if not env.get(API_URL, "").strip():
        raise UsageError(f"--save-run needs {API_URL} or {UPLOAD_URL}; there is no default host")
    address = api_address(env)
    token, origin = token_for(address, env)
    try:
        check_token(address, token)
    except Rejected as error:
        raise DynoboxError(f"{error}, which came from {origin}; nothing was run") from None
    except DynoboxError as error:
        warn(f"the token could not be checked, so the run may not be saved: {error}")
    return Uploader(f"{address}/api/runs", token, warn)
