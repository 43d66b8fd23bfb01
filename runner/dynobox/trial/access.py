"""How a trial reaches its model: with which key, through whose endpoint, and from which HOME."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext

from dynobox.records.errors import Skipped
from dynobox.records.pins import Pin
from dynobox.records.plan import Cell
from dynobox.records.status import SkipKind
from dynobox.suite.keys.scenario import Scenario
from dynobox.trial import environment
from dynobox.trial.runtime import Runtime

# With these, a CLI finds the user's login.
_LOGIN = ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS")


def _filled(env: Mapping[str, str], names: Sequence[str]) -> dict[str, str]:
    return {name: env[name].strip() for name in names if env.get(name, "").strip()}


def _not_set(names: Sequence[str]) -> str:
    first, *others = names
    return f"{first} is not set" + (f", nor is {' or '.join(others)}" if others else "")


class Access:
    def __init__(self, cell: Cell, scenario: Scenario, runtime: Runtime) -> None:
        """`scenario` is with its variant."""
        self._cell, self._scenario, self._runtime = cell, scenario, runtime
        self._harness = runtime.harnesses[cell.harness] if cell.harness else None
        self.model = runtime.suite.config.models.get(cell.model or "") if cell.live else None
        self.relayed = bool(self.model and self.model.base_url)
        self.model_name = (self.model and self.model.name) or cell.model
        self._contained = runtime.backends[cell.backend].contains_trial
        self._own_provider = cell.live and not self.relayed
        self._key_names = self._names()
        self._passed = (*scenario.pass_env, *scenario.requires.env)
        self._given = {**environment.passed_on(runtime.env, self._passed), **dict(scenario.env)}
        own = self._harness if self._own_provider else None
        self._cloud = own.cloud_for(self.model_name or "", self._given) if own else None

    @property
    def inherits_home(self) -> bool:
        if self._contained:
            return False  # the user's HOME is not mounted
        chosen = self._scenario.home or self._home_of_entry()
        if chosen:
            return chosen == "inherit"
        # No login is wanted there, and in a shared HOME one variant's set-up would reach the next trial.
        by_key = self._keys() and (self.model or self._runtime.env.get("CI"))
        return self._own_provider and not (by_key or (self._cloud and self._runtime.env.get("CI")))

    def variables(self) -> dict[str, str]:
        """What the trial gets of the runner's environment, beyond the allow-list."""
        names = [*_LOGIN, *self._runtime.habits.login_variables] if self.inherits_home else []
        if self._own_provider and self._harness:
            names += (*self._key_names, *map(self._harness.gateway_of, self._key_names))
        found = environment.passed_on(self._runtime.env, names)
        return {name: value for name, value in found.items() if value.strip()}

    def check(self) -> None:
        """Raises Skipped if the model cannot be asked."""
        if not (self._cell.live and self._harness):
            return
        offered = self.model.base_url.keys() if self.model else set()
        if offered and not any(api in offered or "any" in offered for api in self._harness.apis):
            spoken = " or ".join(self._harness.apis)
            why = f"speaks {spoken}, for which {self._cell.model} has no baseUrl"
            raise Skipped(
                SkipKind.UNSUPPORTED, f"{self._harness.id} {why if spoken else 'cannot use a baseUrl'}"
            )
        no_login = self.relayed or self._runtime.env.get("CI") or self._contained
        if self._key_names and not self._keys() and no_login and (lack := self._lacking()):
            raise Skipped(SkipKind.CREDENTIAL, lack)
        if earlier := self._exhausted().get(self._account()):
            raise Skipped(SkipKind.QUOTA, f"not started, since {earlier}")

    def exhaust(self, said: str) -> Skipped:
        """Later trials on this key will not start."""
        owner = " or ".join(self._keys()) or (self._cell.model if self.relayed else self._cell.harness)
        why = f"the quota of {owner} is exhausted: {said}"
        self._exhausted().setdefault(self._account(), why)
        return Skipped(SkipKind.QUOTA, why)

    def _lacking(self) -> str | None:
        """With no key in hand. None where the machine's own role or login may serve."""
        env, cloud = self._runtime.env, self._cloud
        if cloud is None:
            known = self._harness.clouds if self._harness and self._own_provider else ()
            switch = next((each.switch for each in known if each.switch and each.chosen_by(env)), None)
            return _not_set(self._key_names) + (f"; {switch} is, but is not in passEnv" if switch else "")
        if withheld := [name for name in cloud.credentials if env.get(name, "").strip()]:
            return f"{cloud.name} needs {' or '.join(withheld)}, which is set, but is not in passEnv"
        if declared := [name for name in cloud.credentials if name in self._passed]:
            return _not_set(declared)
        return None if cloud.keyless else _not_set((*cloud.credentials, *self._key_names))

    def _names(self) -> tuple[str, ...]:
        if self.model and self.relayed:
            return (self.model.key_env,) if self.model.key_env else ()
        return self._harness.keys_for(self.model_name or "") if self._harness else ()

    def _keys(self) -> dict[str, str]:
        if self._cloud and (found := _filled(self._given, self._cloud.credentials)):
            return found
        given: Mapping[str, str] = self._runtime.env
        if not self.relayed:
            given = {**environment.passed_on(given, self._key_names), **dict(self._scenario.env)}
        return _filled(given, self._key_names)

    def _account(self) -> object:
        if keys := self._keys():
            return frozenset(keys.values())
        if self._cloud:
            return self._cell.harness, self._cloud.name
        return tuple(self.model.base_url.values()) if self.model and self.relayed else self._cell.harness

    def _exhausted(self) -> dict[object, str]:
        return self._runtime.shared.get(Access, lambda: nullcontext(dict[object, str]()))

    def _home_of_entry(self) -> str | None:
        cell = self._cell
        entries = (*self._runtime.suite.config.tiers[cell.tier].harnesses, *self._scenario.harnesses)
        own = [each for each in entries if each.id == cell.harness]
        if cell.version and any(each.version == cell.version for each in own):
            own = [each for each in own if each.version in (None, cell.version)]
        else:
            own.sort(key=lambda each: bool(each.version))
        exact = [each for each in own if not each.models or cell.model in each.models]
        return next((each.home for each in exact or own if each.home), None)


def require_harness(cell: Cell, scenario: Scenario, runtime: Runtime) -> None:
    """Raises Skipped if its model cannot be asked, or if the host lacks its CLI."""
    if cell.live:
        Access(cell, runtime.cell(scenario, cell).scenario, runtime).check()
    if not cell.harness:
        return
    wanted, declared = Pin(cell.harness, cell.version), runtime.suite.config.harnesses.get(cell.harness)
    has_cli = runtime.harnesses[(declared and declared.like) or cell.harness].executable
    if cell.version and not has_cli:
        why = f"{wanted} cannot be run: {cell.harness} has no versions that dynobox can tell apart"
        raise Skipped(SkipKind.NOT_INSTALLED, why)
    if has_cli and not runtime.backends[cell.backend].contains_trial and wanted not in runtime.programs:
        raise Skipped(SkipKind.NOT_INSTALLED, f"{wanted} is not installed; pass --install")
