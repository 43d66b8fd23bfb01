"""The dashboard's address, and the token that belongs to it."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from dynobox.records.errors import UsageError
from dynobox.records.urls import Url, authority
from dynobox.store.codec import Damaged
from dynobox.store.files import dumps, parse, reading, write_durably, writing

API_URL = "DYNOBOX_API_URL"
UPLOAD_URL = "DYNOBOX_UPLOAD_URL"
TOKEN = "DYNOBOX_TOKEN"
SCHEMA = "dynobox.login.v1"
MAX_TOKEN = 4096
UPLOADER = "uploader"  # the name that the server knows its token by
Env = Mapping[str, str]


def checked_url(text: str, name: str) -> str:
    try:
        Url.parse(text)
    except ValueError as error:
        raise UsageError(f"{name} is not a usable address: {error}") from None
    return text


def api_address(env: Env) -> str:
    if not (text := env.get(API_URL, "").strip()):
        raise UsageError(f"set {API_URL} to the address of your dashboard; there is no default host")
    parts = urlsplit(checked_url(text, API_URL))
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise UsageError(f"{API_URL} cannot have a user name, a query or a fragment")
    host = authority(parts.hostname or "", Url.parse(text).origin[1], parts.scheme)
    return f"{parts.scheme}://{host}{parts.path.rstrip('/')}"


def checked_token(text: str, origin: str) -> str:
    token = text.removeprefix("\ufeff").strip()
    if not re.fullmatch(rf"[!-~]{{8,{MAX_TOKEN}}}", token):
        raise UsageError(f"{origin} must be 8 to {MAX_TOKEN} ASCII characters, with no spaces")
    return token


def given_token(env: Env) -> str | None:
    return checked_token(env[TOKEN], TOKEN) if env.get(TOKEN, "").strip() else None


def token_for(address: str, env: Env) -> tuple[str, str]:
    """The token, and where it came from."""
    if token := given_token(env):
        return token, TOKEN
    file = login_file(address, env)
    if not file.exists():
        raise UsageError(f"there is no token for {address}: set {TOKEN}, or run `dynobox login`")
    with reading(file):
        saved = parse(file.read_bytes(), SCHEMA)
        if saved.get("address") != address or not isinstance(saved.get("token"), str):
            raise Damaged(f"it has no token for {address}")
    return checked_token(saved["token"], f"the token in {file}"), str(file)


def login_file(address: str, env: Env) -> Path:
    """One file for each address, so that no token reaches another."""
    config = Path(env.get("XDG_CONFIG_HOME", ""))
    folder = config if config.is_absolute() else Path(env.get("HOME") or Path.home(), ".config")
    digest = hashlib.sha256(address.encode(errors="replace")).hexdigest()[:16]
    return folder / "dynobox" / f"login-{digest}.json"


def save_token(address: str, token: str, env: Env) -> Path:
    file = login_file(address, env)
    with writing(file):
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_durably(file, dumps({"schema": SCHEMA, "address": address, "token": token}).encode(), 0o600)
    return file
