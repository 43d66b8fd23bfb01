"""Lets the user's version managers find their tools from a fresh HOME.

Only installed tools and the choice of their versions are shown. Folders and files that may also hold
credentials, such as ~/.cargo and mise's configuration, are not.
"""

import json
import os
import re
import shutil
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from dynobox.frozen import frozen

Env = Mapping[str, str]

# A manager's program, the variable that names its folder, and that folder without the variable.
_FOLDERS = (
    ("rustup", "RUSTUP_HOME", "{home}/.rustup"),
    ("pyenv", "PYENV_ROOT", "{home}/.pyenv"),
    ("rbenv", "RBENV_ROOT", "{home}/.rbenv"),
    ("nodenv", "NODENV_ROOT", "{home}/.nodenv"),
    ("volta", "VOLTA_HOME", "{home}/.volta"),
    ("asdf", "ASDF_DATA_DIR", "{home}/.asdf"),
    ("mise", "MISE_DATA_DIR", "{data}/mise"),
    ("fnm", "FNM_DIR", "{data}/fnm"),
    ("uv", "UV_PYTHON_INSTALL_DIR", "{data}/uv/python"),
    ("corepack", "COREPACK_HOME", "{cache}/node/corepack"),
)
# A line whose tool is named by a URL with a user, or has options in brackets.
_WITH_CREDENTIALS = re.compile(r"^.*(?:://[^/\s]*@|\[\w+=).*\n?", re.MULTILINE)
_PASSED = re.compile(
    r"""(JAVA | CARGO | PNPM | GEM)_HOME | GO(ROOT | PATH | PROXY | TOOLCHAIN) | DOTNET_ROOT
    | NVM_(DIR | BIN) | (ASDF | SDKMAN | MISE_INSTALLS)_DIR | RUSTUP_TOOLCHAIN
    | (PYENV | RBENV | NODENV | (ASDF | MISE)_\w+)_VERSION | VIRTUAL_ENV | CONDA_PREFIX"""
    + "".join(f"| {variable}" for _, variable, _ in _FOLDERS),
    re.VERBOSE,
)


def variables(host: Env) -> dict[str, str]:
    found = {name: value for name, value in host.items() if _PASSED.fullmatch(name)}
    places, path = _places(host), host.get("PATH", os.defpath)
    for program, variable, default in _FOLDERS if places else ():
        folder = default.format_map(places)
        if found.get(variable) or not os.path.isdir(folder):
            continue
        # A manager that is not in use stays unknown, so a scenario can install its own.
        if f"{folder}/" in path or shutil.which(program, path=path):
            found[variable] = folder
    return found


@frozen
class DefaultVersions:
    """asdf and mise keep these in HOME, and their shims start nothing without them."""

    files: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, host: Env) -> "DefaultVersions":
        places, known = _places(host), variables(host)
        if not places:
            return cls()
        files = {}
        if known.keys() & {"ASDF_DATA_DIR", "MISE_DATA_DIR"}:
            files[".tool-versions"] = _read(Path(places["home"], ".tool-versions"))
        if "ASDF_DATA_DIR" in known:
            settings = _read(Path(host.get("ASDF_CONFIG_FILE") or Path(places["home"], ".asdfrc")))
            files[".asdfrc"] = "".join(re.findall(r"(?m)^legacy_version_file *= *\w+", settings)[:1])
        if "MISE_DATA_DIR" in known:
            files[".config/mise/config.toml"] = _mise_versions(host, places["config"])
        files = {name: _WITH_CREDENTIALS.sub("", text) for name, text in files.items()}
        return cls(tuple((name, f"{text.rstrip()}\n") for name, text in files.items() if text))

    def write(self, home: Path) -> None:
        for name, text in self.files:
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(text, encoding="utf-8")


def _places(host: Env) -> dict[str, str]:
    if not (home := host.get("HOME", "").rstrip("/")):
        return {}
    usual = {"data": ".local/share", "cache": ".cache", "config": ".config"}
    return {"home": home} | {
        kind: host.get(f"XDG_{kind.upper()}_HOME") or f"{home}/{folder}" for kind, folder in usual.items()
    }


def _read(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""


def _mise_versions(host: Env, config: str) -> str:
    """Without `[env]`, tasks, hooks and each tool's options, which may hold secrets."""
    lines: dict[str, list[str]] = {}
    for settings in _mise_settings(host, config):
        for tool, wanted in _table(settings, "tools").items():
            lines[f"tools.{json.dumps(tool, ensure_ascii=False)}"] = _versions(wanted)
        key = "idiomatic_version_file_enable_tools"  # those for which it reads .nvmrc and the like
        if tools := _table(settings, "settings").get(key):
            lines[f"settings.{key}"] = _versions(tools)
    return "\n".join(f"{key} = {json.dumps(each, ensure_ascii=False)}" for key, each in lines.items() if each)


def _mise_settings(host: Env, config: str) -> Iterator[dict[str, Any]]:
    folder = Path(host.get("MISE_CONFIG_DIR") or Path(config, "mise"))
    files = [*sorted(folder.glob("conf.d/*.toml")), folder / "config.toml", folder / "mise.toml"]
    for file in [Path(chosen)] if (chosen := host.get("MISE_GLOBAL_CONFIG_FILE")) else files:
        with suppress(tomllib.TOMLDecodeError):  # mise tells its user
            yield tomllib.loads(_read(file))


def _table(settings: dict[str, Any], name: str) -> dict[str, Any]:
    return found if isinstance(found := settings.get(name), dict) else {}


def _versions(wanted: object) -> list[str]:
    if isinstance(wanted, list):
        return [version for each in wanted for version in _versions(each)]
    if isinstance(wanted, dict):
        kinds = (f"{kind}:{wanted[kind]}" for kind in ("path", "prefix", "ref") if kind in wanted)
        return _versions(wanted.get("version") or next(kinds, None))
    return [wanted] if isinstance(wanted, str) else []
