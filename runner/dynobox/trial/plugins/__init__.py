"""Takes a scenario's plugins through a trial: copies them, installs them, and records what became of them."""

import os
import re
import shlex
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NoReturn

from dynobox.logs import MAX_OUTPUT_BYTES, read_linked, read_log, tail
from dynobox.records.channels import COMPLAINTS, CommandRun
from dynobox.records.complaints import Complaint
from dynobox.records.errors import SetupFailed
from dynobox.records.evidence import Recording
from dynobox.records.plugin_loader import PluginLoader, Printed
from dynobox.records.plugins import PLUGINS, Plugin, PluginState, as_written
from dynobox.records.wiring import Task, Wiring
from dynobox.suite.plugin_files import ignored_in, logs_in
from dynobox.suite.plugins import copy_name, folders_of, loads, manifests, misplaced
from dynobox.trial.context import Context
from dynobox.trial.plugins.choosing import entry_names, unmet
from dynobox.trial.plugins.copying import add_brought, copy_plugin, keep_only
from dynobox.trial.plugins.hooks import trace_hooks
from dynobox.trial.plugins.renaming import renamed

PLUGINS_DIR = "DYNOBOX_PLUGINS_DIR"
_STAND_IN = "dynobox-copy-"  # with a number, for a marketplace whose own name the CLI reserves


class Plugins:
    def __init__(self, trial: Context, loader: PluginLoader) -> None:
        self._trial = trial
        self._loader = loader
        self._copies: list[Plugin] = []
        self._installs: list[CommandRun] = []

    def stage(self) -> None:
        """Comes before the instruments are attached, which find the plugins in the wiring."""
        trial = self._trial
        trial.variables[PLUGINS_DIR] = str(trial.dirs.plugins)
        sources, chosen = (
            folders_of(trial.scenario, trial.variables),
            trial.expand(trial.scenario.plugin_names),
        )
        every = list(chain(*trial.runtime.suite.vocabulary.plugin_formats.values()))
        listed: list[str] = []
        elsewhere: list[str] = []
        for source in sources:
            copy = replace(self._copy(source), chosen=chosen)
            if (entries := entry_names(copy.folder, self._loader.formats)) is None:
                elsewhere += entry_names(copy.folder, every) or ()
            elif chosen:
                listed += entries
                if set(chosen).isdisjoint(entries):
                    continue
            found = list(self._loader.find(self._task(), copy))
            plugins = tuple(each for each in found if isinstance(each, Plugin))
            complaints = [each for each in found if isinstance(each, Complaint)]
            if not plugins and (complaints or not chosen):
                self._fail(*complaints or [Complaint("plugin", source.name, f"{source} holds no plugin")])
            trial.wiring += Wiring(plugins=plugins)
            self._complain(complaints)
        for name, why in unmet(chosen, listed, elsewhere, trial.wiring.plugins) if sources else ():
            self._fail(Complaint("plugin", name, f"'pluginNames': {why}"))
        for first, second in _namesakes(trial.wiring.plugins):
            raise SetupFailed(f"'plugins': {first.source} and {second.source} are both named '{first.name}'")

    def install(self) -> None:
        trial = self._trial
        if not trial.wiring.plugins:
            return
        trace_hooks(trial)
        while not self._install():
            self._installs.clear()
        self._strip_marketplaces()

    def _install(self) -> bool:
        """False if it has renamed a marketplace, and so must begin again."""
        trial = self._trial
        installation = self._loader.install(self._task(), trial.expand(trial.wiring))
        for path in (*installation.files, *installation.links):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
        for path, text in installation.files.items():
            path.write_text(text, encoding="utf-8")
        for path, target in installation.links.items():
            path.symlink_to(target)
        env = self._own_home(trial.env(cli=trial.wraps_cli)) | dict(installation.env)
        env["PATH"] = os.pathsep.join((env["PATH"], *(trial.program.path if trial.program else ())))
        for command in installation.commands:
            ran = trial.run_argv(shlex.join(command.argv), command.argv, "plugins.log", env)
            self._installs.append(ran)
            if ran.exit_code != 0:
                if not self._rename(command.plugin, ran):
                    self._fail(self._refusal(command.plugin, ran, installation.staging))
                return False
        return True

    def _rename(self, plugin: Plugin, ran: CommandRun) -> bool:
        trial, who = self._trial, self._loader.reserved(ran)
        markets = list(
            dict.fromkeys(each.marketplace.folder for each in trial.wiring.plugins if each.marketplace)
        )
        market = plugin.marketplace
        if not (who and market) or market.name.startswith(_STAND_IN):
            return False
        name = f"{_STAND_IN}{markets.index(market.folder) + 1}"
        trial.wiring = replace(
            trial.wiring, plugins=renamed(trial.wiring.plugins, market, name, trial.dirs.root)
        )
        trial.warn(
            f"{trial.cell.harness} reserves the marketplace name '{market.name}', "
            f"so its copy was installed as '{name}'; {who}"
        )
        return True

    def report(self) -> None:
        trial, logs = self._trial, self._trial.dirs.logs
        lines = read_log(logs / "stream.jsonl", MAX_OUTPUT_BYTES)[0].split("\n")
        printed = Printed(lines, trial.read_output(logs / "stderr.log")[0], self._installs, trial.evidence)
        wiring = trial.expand(trial.wiring)
        found = list(self._loader.report(self._task(), wiring, printed)) if wiring.plugins else []
        self._complain(each for each in found if isinstance(each, Complaint))
        unknown = f"left no sign that {trial.cell.harness} loaded it"
        states = {each.name: PluginState(each.name, None, unknown) for each in trial.wiring.plugins}
        states |= {each.name: each for each in found if isinstance(each, PluginState)}
        worded = (replace(each, why=self._worded(each.why)) for each in states.values())
        trial.evidence.add(Recording(PLUGINS, tuple(worded)))

    def _strip_marketplaces(self) -> None:
        """Users get each plugin without the rest, whereas some CLIs run a local marketplace where it lies."""
        plugins = self._trial.wiring.plugins
        for market in {each.marketplace.folder for each in plugins if each.marketplace}:
            if market.resolve().is_relative_to(self._trial.dirs.root.resolve()):  # set-up may have linked it
                catalogs = (file for each in self._loader.formats for file in market.glob(each.file))
                keep_only(market, [*catalogs, *(each.folder for each in plugins)])

    def _refusal(self, plugin: Plugin, ran: CommandRun, staging: str) -> Complaint:
        said = self._trial.secrets.text(ran.stderr.strip() or ran.stdout.strip())
        said = re.sub(staging, lambda _: str(plugin.folder), said) if staging else said
        lines = [line.strip() for line in tail(said).splitlines() if line.strip()] or ["it said nothing"]
        files = [each for each in (plugin.listing and plugin.listing.file, plugin.manifest) if each]
        marked = (each for each in files if read_linked(each).startswith("\ufeff"))
        lines += (f"{each}:1: it starts with a byte order mark" for each in marked)
        if plugin.manifest and not any(str(each) in said for each in files):
            lines.append(f"its manifest is {plugin.manifest}")
        elif not plugin.folder.is_dir() and str(plugin.folder) not in said:
            lines.append(f"its source is {plugin.folder}, and there is no such folder")
        origin = plugin.listing.file if plugin.listing else plugin.source
        what = f"{self._trial.cell.harness} could not install '{plugin.name}' from {origin}"
        return Complaint("plugin", plugin.name, f"{what}: " + "\n".join(lines))

    def _copy(self, source: Path) -> Plugin:
        trial, name = self._trial, copy_name(source)
        folder = trial.dirs.plugins / name
        if folder.exists():
            folder = folder.with_name(str(len(self._copies) + 1)) / name
        real = source.resolve()
        ignored = ignored_in(real, trial.warn)
        never = (trial.runtime.withheld, logs_in(real))
        try:
            outside = copy_plugin(real, folder, ignored, *never)
            add_brought(self._loader.brought(real), folder, *never)
        except OSError as error:
            raise SetupFailed(f"could not copy {error.filename}: {error.strerror or error}") from None
        for link in outside:
            trial.warn(f"the link {link} leads out of the plugin, so it was not installed")
        left_out = (source / os.path.relpath(each, real) for each in sorted({*ignored, *outside}))
        absent = tuple(each for each in left_out if not os.path.lexists(folder / each.relative_to(source)))
        self._copies.append(Plugin(name, folder, source, left_out=absent))
        self._require_format(self._copies[-1], ignored)
        return self._copies[-1]

    def _require_format(self, copy: Plugin, ignored: Container[str]) -> None:
        own, every = self._loader.formats, self._trial.runtime.suite.vocabulary.plugin_formats
        if loads(copy.folder, own, every):
            return
        why = misplaced(copy.source, own) or f"it has none of {manifests(own)}"
        if ignored and loads(copy.source, own, every):
            why = "git ignores its manifest, so its users would not get that"
        what = f"{self._trial.cell.harness} cannot load {copy.source}"
        self._fail(Complaint("plugin", copy.name, f"{what}: {why}"))

    def _task(self) -> Task:
        trial = self._trial
        command = trial.expand(trial.program.command) if trial.program else ()
        return Task(trial.cell, "", trial.dirs, command, trial.scenario.timeout, trial.env())

    def _own_home(self, env: dict[str, str]) -> dict[str, str]:
        """Without each variable that could lead an install to the user's own configuration."""
        trial = self._trial
        places = {name for name in env if name.startswith("XDG_")} | {"HOME", *trial.habits.login_variables}
        kept = {
            name: value
            for name, value in env.items()
            if name not in places
            or (trial.dirs.work / value).resolve().is_relative_to(trial.dirs.root.resolve())
        }
        return {"HOME": str(trial.dirs.home)} | kept

    def _worded(self, text: str) -> str:
        return as_written(text, (*self._copies, *self._trial.wiring.plugins))

    def _complain(self, complaints: Iterable[Complaint]) -> None:
        worded = (replace(each, text=self._worded(each.text)) for each in complaints)
        self._trial.evidence.add(Recording(COMPLAINTS, tuple(dict.fromkeys(worded))))

    def _fail(self, *complaints: Complaint) -> NoReturn:
        self._complain(complaints)
        raise SetupFailed(self._worded(complaints[0].text))


def plugins_of(trial: Context) -> Plugins | None:
    loader = trial.harness.plugin_loader if trial.harness else None
    return Plugins(trial, loader) if loader and (trial.scenario.plugins or trial.wants(PLUGINS)) else None


def _namesakes(plugins: Sequence[Plugin]) -> Iterator[tuple[Plugin, Plugin]]:
    seen: dict[str, Plugin] = {}
    for plugin in plugins:
        if (first := seen.setdefault(plugin.name, plugin)) is not plugin:
            yield first, plugin
