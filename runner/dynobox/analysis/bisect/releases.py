"""The releases to search, and the install of each for as long as it is tried."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

from dynobox.agent_clis.install import install, is_cached, listed, loans_folder
from dynobox.engine.scratch import scratch_in, sweep
from dynobox.records.errors import UsageError
from dynobox.records.pins import LATEST, precedence
from dynobox.records.protocols import Harness
from dynobox.records.wiring import NpmPackage

Env = Mapping[str, str]


def releases(package: NpmPackage, good: str, bad: str, env: Env) -> list[str]:
    """From `good` to `bad`, without prereleases, as which the builds for one platform are published too."""
    versions, latest = listed(package, env)
    good, bad = (latest if each == LATEST else each for each in (good, bad))
    stable = sorted((each for each in versions if "-" not in each), key=precedence)
    for end in (each for each in (good, bad) if each not in versions):
        older = [each for each in stable if precedence(each) < precedence(end)]
        nearest = " and ".join(older[-1:] + stable[len(older) :][:1])
        raise UsageError(f"npm lists no {package.name}@{end}" + (f"; nearest: {nearest}" if nearest else ""))
    if precedence(good) >= precedence(bad):
        raise UsageError(f"GOOD must be older than BAD, and {good} is not older than {bad}")
    return [good, *(x for x in stable if precedence(good) < precedence(x) < precedence(bad)), bad]


@contextmanager
def borrowed(harness: Harness, version: str, env: Env) -> Iterator[Env]:
    """Gives the environment in which a run finds the release.

    One that is not cached gets a cache of its own, so that no other run comes to depend on it.
    """
    with ExitStack() as stack:
        for_npm = env
        if not is_cached(harness, version, env):
            (loans := loans_folder(env)).mkdir(parents=True, exist_ok=True)
            sweep(loans, killed=True)
            folder = stack.enter_context(scratch_in(loans))
            env = {**env, "DYNOBOX_CACHE_DIR": str(folder)}
            # npm would keep a second copy of each download.
            for_npm = {name: value for name, value in env.items() if name.lower() != "npm_config_cache"}
            for_npm["npm_config_cache"] = str(folder / "npm")
        install(harness, version, for_npm, lambda _: None)
        yield env
