"""Which of the runner's environment variables a trial's processes get."""

import re
from collections.abc import Iterable, Mapping

from dynobox import toolchains
from dynobox.records.machine import forbidden as forbidden
from dynobox.records.wiring import TrialDirs

_ALLOWED = re.compile(
    r"""PATH | CI | USER | LOGNAME | SHELL | TZ | LANG | LANGUAGE | LC_\w+
    | (?i: (https? | all | no)_proxy )
    | SSL_CERT_(FILE | DIR) | NODE_EXTRA_CA_CERTS | (REQUESTS | CURL)_CA_BUNDLE | GIT_SSL_CAINFO | PIP_CERT
    | LD_LIBRARY_PATH | SDKROOT | DEVELOPER_DIR | (?i: npm_config_registry )""",
    re.VERBOSE,
)
_PROXIES = frozenset({"http_proxy", "https_proxy", "all_proxy"})
MAX_VALUE_BYTES = 100_000  # Linux refuses to start a program with a longer argument or variable than 128 KiB


def allowed(host: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in host.items() if _ALLOWED.fullmatch(name)} | toolchains.variables(
        host
    )


def passed_on(host: Mapping[str, str], names: Iterable[str]) -> dict[str, str]:
    return {name: host[name] for name in names if name in host and not forbidden(name)}


def git_fallback(dirs: TrialDirs) -> dict[str, str]:
    """For a real HOME, which in CI has no git identity. The user's own settings outrank this one."""
    file = dirs.private / "gitconfig"
    file.write_text("[include]\n\tpath = ../home/.gitconfig\n\tpath = /etc/gitconfig\n")
    return {"GIT_CONFIG_SYSTEM": str(file)}


def fits(value: str) -> bool:
    return len(value.encode(errors="replace")) <= MAX_VALUE_BYTES and "\0" not in value


def bypassing_proxy(env: Mapping[str, str], address: str) -> dict[str, str]:
    """Keeps the machine's own proxy, if it has one, away from the runner's servers."""
    if _PROXIES.isdisjoint(map(str.lower, env)):
        return {}
    listed = f"{env.get('NO_PROXY', '')},{env.get('no_proxy', '')},localhost,127.0.0.1,::1,{address}"
    hosts = ",".join(dict.fromkeys(filter(None, listed.split(","))))
    return {"NO_PROXY": hosts, "no_proxy": hosts}
