"""Which names say that their value is a secret: those of variables, headers and URL parameters."""

import functools
import re
from collections.abc import Collection
from urllib.parse import unquote

from dynobox.redaction.forms import MIN_LENGTH

_ANYWHERE = "token|secret"
_SECRET_NAME = re.compile(rf"{_ANYWHERE}|_key$|password", re.IGNORECASE)
# Wider, since only that one value is hidden. A variable's is hidden wherever it stands: PWD's must not be.
CREDENTIAL_NAME = re.compile(
    rf"{_ANYWHERE}|key|passw|pwd|auth|cookie|session|signature|credential|jwt|^(sig|code|pass)$",
    re.IGNORECASE,
)
# Every trial is given these, or installs through them. Only the credentials in them are secret.
ADDRESS_NAME = re.compile(r"(?:proxy|registry|index_url)$", re.IGNORECASE)
_USER_INFO = re.compile(r"(?<=://)[^/?#\s]*@")
_PARAMETER = re.compile(r"(?<=[?&#;])([^=?&#;\s]+)=[^&#\s]*")


def is_secret_name(name: str, listed: Collection[str] = ()) -> bool:
    return name in listed or _SECRET_NAME.search(name) is not None


@functools.lru_cache(maxsize=1024)  # every trial has the same names
def may_hold_secret(name: str) -> bool:
    return is_secret_name(name) or ADDRESS_NAME.search(name) is not None


def is_secret(name: str, value: str, listed: Collection[str] = ()) -> bool:
    return len(value.strip()) >= MIN_LENGTH and is_secret_name(name, listed)


def without_credentials(text: str) -> str:
    def masked(found: re.Match[str]) -> str:
        return f"{found[1]}=***" if CREDENTIAL_NAME.search(unquote(found[1])) else found[0]

    return _PARAMETER.sub(masked, _USER_INFO.sub("", text))
