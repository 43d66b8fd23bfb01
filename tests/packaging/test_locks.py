"""When one of these fails, run scripts/lock."""

import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.packaging.checkout import ROOT, TOOLS, call

PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
LOCKS = ["runtime", "build", "installer", "dev"]
PYTHONS = ["3.11", "3.12", "3.13", "3.14"]
# Those that docs/guides/installing.md promises, by uv's names.
PLATFORMS = {
    "x86_64-manylinux_2_28": ("linux", "x86_64"),
    "aarch64-manylinux_2_28": ("linux", "aarch64"),
    "x86_64-apple-darwin": ("darwin", "x86_64"),
    "aarch64-apple-darwin": ("darwin", "arm64"),
}


def declared(name):
    runtime = PYPROJECT["project"]["dependencies"]
    entries = PYPROJECT["dependency-groups"].get(name, []) + (runtime if name in ("runtime", "dev") else [])
    if name == "build":
        entries += PYPROJECT["build-system"]["requires"]
    for entry in entries:
        yield from [Requirement(entry)] if isinstance(entry, str) else declared(entry["include-group"])


def entries(name):
    return (ROOT / "requirements" / f"{name}.txt").read_text().replace("\\\n", "").splitlines()


def applies(requirement, machine):
    return requirement.marker is None or requirement.marker.evaluate(machine)


def pins(name, machine):
    locked = [Requirement(entry.split("--hash")[0]) for entry in entries(name)]
    return {pin.name: str(pin.specifier).removeprefix("==") for pin in locked if applies(pin, machine)}


@pytest.mark.parametrize("name", LOCKS)
def test_every_entry_is_a_hashed_pin_with_no_address(name):
    assert entries(name)
    for entry in entries(name):
        assert "==" in entry.split()[0]
        assert "--hash=sha256:" in entry
        assert "/" not in entry


@pytest.mark.parametrize("platform", PLATFORMS)
@pytest.mark.parametrize("python", PYTHONS)
def test_the_locks_satisfy_pyproject_and_agree(python, platform):
    machine = {"python_version": python, "python_full_version": f"{python}.0"}
    machine["sys_platform"], machine["platform_machine"] = PLATFORMS[platform]
    for name in LOCKS:
        locked = pins(name, machine)
        assert locked.items() <= pins("dev", machine).items()
        for wanted in declared(name):
            if applies(wanted, machine):
                assert locked[canonicalize_name(wanted.name)] in wanted.specifier


@pytest.mark.slow
@pytest.mark.parametrize("platform", PLATFORMS)
@pytest.mark.parametrize("python", PYTHONS)
def test_no_platform_needs_a_compiler(python, platform, tmp_path):
    """If a release has dropped a platform, cap it for that platform in pyproject.toml."""
    wheels_only = ["--only-binary=:all:", "--no-binary=pyperclip"]  # which is plain Python
    call(
        *(TOOLS / "uv", "pip", "install", "--dry-run", "--require-hashes", *wheels_only),
        *("--python", sys.executable, "--target", tmp_path),
        *("--python-platform", platform, "--python-version", python),
        *(f"--requirements=requirements/{name}.txt" for name in ("installer", "build", "runtime")),
        cwd=ROOT,
    )
