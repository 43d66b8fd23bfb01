"""One trial's state, and the way its commands are started and waited for."""

import os
import secrets
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, TypeVar

from dynobox.assertions.base import Assertion
from dynobox.backends.containers.daemon import VARIABLES
from dynobox.instruments.delays import Delays
from dynobox.instruments.handlers import Handlers
from dynobox.logs import MAX_OUTPUT_BYTES, clear_way, read_log, size_of
from dynobox.records.channels import CommandRun
from dynobox.records.errors import Interrupted, Skipped
from dynobox.records.events import Usage
from dynobox.records.evidence import Channel, Evidence
from dynobox.records.plan import PlannedTrial
from dynobox.records.protocols import Process, Site, Spawn
from dynobox.records.trouble import Trouble
from dynobox.records.wiring import NO_WIRING, SCRIPTED_KEY, TrialDirs, Wiring
from dynobox.redaction.secrets import Secrets
from dynobox.suite.keys.scenario import Scenario
from dynobox.suite.readings import declared_names, resolved
from dynobox.suite.variables import expand
from dynobox.toolchains import DefaultVersions
from dynobox.trial import environment
from dynobox.trial.access import Access
from dynobox.trial.disk import DiskWatch
from dynobox.trial.duties import Duties
from dynobox.trial.pending_logs import PendingLogs
from dynobox.trial.receipt import Receipt, Unproven
from dynobox.trial.runtime import CellWork, Runtime
from dynobox.trial.strict import STRICT, strict_argv

T = TypeVar("T")
POLL_SECONDS = 0.1
_STEER_BASH = frozenset({"BASH_ENV", "SHELLOPTS"})  # either can make it exit 0 before the command


class OverLimit(Exception):
    """A process was ended for its time, its output or its files; the message completes "it ..."."""


def run_secrets(runtime: Runtime) -> Secrets:
    return runtime.shared.get(
        Secrets, lambda: nullcontext(Secrets.among(runtime.env.items(), _secret_names(runtime)))
    )


def _secret_names(runtime: Runtime) -> set[str]:
    keys = (key for harness in runtime.harnesses.profiles.values() for key in harness.keys)
    return runtime.shared.get(
        "secret names", lambda: nullcontext({*runtime.suite.config.secret_names, *keys})
    )


class Context:
    site: Site  # set once the backend is open

    def __init__(
        self,
        planned: PlannedTrial,
        scenario: Scenario,
        dirs: TrialDirs,
        runtime: Runtime,
        *,
        with_variant: bool = True,
    ) -> None:
        self.planned = planned
        cell = self.cell = planned.cell
        self.written = scenario
        self._work = runtime.cell(scenario, cell) if with_variant else CellWork.of(scenario, cell)
        scenario = self.scenario = self._work.scenario
        self.strict = (scenario.shell or runtime.suite.config.shell) == "strict"
        self.dirs = dirs
        self.runtime = runtime
        self.harness = runtime.harnesses[cell.harness] if cell.harness else None
        self.habits = runtime.habits
        self.engines: Mapping[str, str] = VARIABLES
        self.host_env = runtime.env
        self.keeps_evidence = runtime.keep != "none" or runtime.debug
        self.evidence = Evidence()
        self.wiring = Wiring(args=scenario.args, wrap=scenario.wrap)
        self.program = runtime.programs.get((cell.harness or "", cell.version))
        self.cli_path: tuple[str, ...] = ()  # leads the user's commands to the trial's CLI
        self.promised = False  # everything that it requires was found
        self.warnings: list[str] = []
        self.exit_code: int | None = None
        self.usage: Usage | None = None
        self.trouble: Trouble | None = None
        self.delays = Delays()
        self.duties = Duties(self)
        self.pending_logs = PendingLogs(dirs.logs)
        self._undoing = False
        self.handlers = Handlers(dirs.logs / "handlers.log")
        self.access = Access(cell, scenario, runtime)
        self.model = self.access.model
        # `prep` serves trials on any model, so it gets no trial's key or HOME.
        self._granted = self.access.variables() if with_variant else {}
        if "HOME" in self._granted:
            self._granted |= environment.git_fallback(dirs)
        elif not runtime.backends[cell.backend].contains_trial:
            self.shared(DefaultVersions, lambda: nullcontext(DefaultVersions.of(runtime.env))).write(
                dirs.home
            )
        self.secrets = run_secrets(runtime) | scenario.secrets
        self._given: set[tuple[str, str]] = set()  # every variable that a child got
        self.folder = os.path.dirname(scenario.source.file)
        self.variables = {
            "DYNOBOX_WORKDIR": str(dirs.work),
            "DYNOBOX_TRIAL_DIR": str(dirs.root),
            "DYNOBOX_SHARED_DIR": str(dirs.shared or dirs.root),
            "DYNOBOX_SCENARIO_DIR": self.folder,
            "DYNOBOX_SUITE_DIR": str(runtime.suite.directory),
            "DYNOBOX_HARNESS": cell.harness or "",
            "DYNOBOX_TRIAL": planned.id,
            "DYNOBOX_NONCE": secrets.token_hex(8),
        }
        self.variables.update(self.expand(dict(scenario.vars)))

    def expand(self, value: T) -> T:
        empty = not value or (isinstance(value, Wiring) and value == NO_WIRING)
        return value if empty else expand(value, self.variables)

    def set_prompt(self) -> None:
        """Done again before the launch, when more variables have values."""
        self.variables.pop("DYNOBOX_PROMPT", None)
        self.variables["DYNOBOX_PROMPT"] = self.expand(self.scenario.opening or "")

    def assertions(self) -> tuple[Assertion, ...]:
        if not self._work.templated:
            return self._work.claims
        env, declared = self.mentioned_env(), declared_names(self.runtime.suite.config, self.scenario)
        return tuple(resolved(claim, self.variables, env, declared) for claim in self._work.claims)

    def mentioned_env(self) -> dict[str, str]:
        """The part of the environment that claims name. One that is not set is empty."""
        names = self._work.mentioned - self.variables.keys()
        env = self.env() if names else {}
        return {name: env.get(name, "") for name in sorted(names)}

    def needed(self, channel: Channel[Any]) -> list[str]:
        if not self.wants(channel):
            return []
        details: list[str] = []
        for claim in self.assertions():
            details += sorted(
                need.detail for need in claim.needs() if need.channel is channel and need.detail
            )
        return list(dict.fromkeys(details))

    def wants(self, channel: Channel[Any]) -> bool:
        return channel.name in self._work.wanted

    def shared(self, key: object, start: Callable[[], AbstractContextManager[T]]) -> T:
        return self.runtime.shared.get(key, start)

    def warn(self, message: str) -> None:
        self.warnings.append(message)

    def log_if_kept(self, log: str, make: Callable[[], bytes]) -> None:
        self.pending_logs.add(log, make)

    def pause(self, seconds: float) -> None:
        until, stop = time.monotonic() + seconds, self.runtime.stop
        while not (stop.requested and (stop.overdue or not self._undoing)):
            if (left := until - time.monotonic()) <= 0:
                return
            time.sleep(min(left, POLL_SECONDS))
        raise Interrupted(f"{stop.requested} while this trial ran")

    def owe(self, what: str, commands: Sequence[str]) -> None:
        self.duties.owe(what, commands)

    @contextmanager
    def undoing(self) -> Iterator[None]:
        self._undoing = True
        try:
            self.pause(0)
            yield
        finally:
            self._undoing = False

    def base_env(self) -> Mapping[str, str]:
        allowed = self.shared("allowed env", lambda: nullcontext(environment.allowed(self.host_env)))
        return self.site.environment(allowed)

    @property
    def wraps_cli(self) -> bool:
        """Its harness is a command that starts the CLI by name, and must not meet another release first."""
        return self.cell.harness in self.runtime.suite.config.harnesses

    def env(
        self, *, wired: bool = False, extra: Mapping[str, str] | None = None, cli: bool = False
    ) -> dict[str, str]:
        scenario = self.scenario
        env = dict(self.base_env())
        env |= {"HOME": str(self.dirs.home), "TMPDIR": str(self.dirs.tmp), "PWD": str(self.dirs.work)}
        env |= self._granted
        env |= environment.passed_on(self.host_env, (*scenario.pass_env, *scenario.requires.env))
        env |= {name: value for name, value in self.variables.items() if environment.fits(value)}
        env |= self.expand(dict(scenario.env))
        if cli and self.cli_path:
            env["PATH"] = os.pathsep.join((*self.cli_path, env.get("PATH", os.defpath)))
        if scenario.path:
            folders = (os.path.join(self.folder, each) for each in self.expand(scenario.path))
            env["PATH"] = os.pathsep.join((*folders, env.get("PATH", os.defpath)))
        with suppress(Skipped):  # where the runner can have no server, there is none to exempt
            env |= environment.bypassing_proxy(env, self.site.listen())
        env |= extra or {}
        if wired:
            wiring = self.expand(self.wiring)
            env |= wiring.env
            env["PATH"] = os.pathsep.join((*wiring.path, env.get("PATH", os.defpath)))
        if new := {pair for pair in env.items() - self._given if pair[1] != SCRIPTED_KEY}:
            self._given |= new
            self.secrets |= Secrets.among(new, _secret_names(self.runtime))
        return env

    @property
    def was_given_secret(self) -> bool:
        """Under whatever name."""
        return self.secrets.found_in("\0".join(value for _, value in self._given))

    def read_output(self, file: Path) -> tuple[str, bool]:
        """As `read_log`, and a cut leaves no half of a secret."""
        text, cut = read_log(file)
        return self.secrets.without_edge(text) if cut else text, cut

    def start(self, command: str, log: str, *, strict: bool = False) -> Process:
        file = clear_way(self.dirs.logs / log)
        return self.site.spawn(Spawn(self._shell(command, strict), self.env(), self.dirs.work, file, file))

    def run(
        self,
        command: str,
        log: str,
        *,
        wired: bool = False,
        strict: bool = False,
        seconds: float | None = None,
        cwd: Path | None = None,
        receipt: Receipt | None = None,
        before: Sequence[str] = (),
        stdin: Path | None = None,
    ) -> CommandRun:
        try:
            argv = (*before, *self._shell(command, strict))
        except OSError as error:
            return CommandRun(str(command), None, "", f"\nit could not start: {error}")
        env, receipt = self.env(wired=wired, cli=True), receipt or self.receipt()
        return self.run_argv(command, argv, log, env, cwd=cwd, seconds=seconds, receipt=receipt, stdin=stdin)

    def _shell(self, command: str, strict: bool) -> tuple[str, ...]:
        shell = self.site.shell()
        return strict_argv(shell, command, self._has_pipefail) if strict else (shell, "-c", command)

    def _has_pipefail(self) -> bool:
        return (
            self.run_argv(
                "(try pipefail)", (self.site.shell(), *STRICT, ":"), "shell.log", self.env()
            ).exit_code
            == 0
        )

    def inner_wrap(self) -> tuple[str, ...]:
        """What instruments put before the command, inside the user's own `wrap`."""
        return self.expand(self.wiring.wrap[len(self.scenario.wrap) :])

    def receipt(self, *, wrapped: bool = False) -> Receipt | None:
        """None where nothing but dynobox stands before a command, so that its exit code is its own."""
        wrap = self.expand(self.scenario.wrap) if wrapped else ()
        of_extension = not type(self.site).__module__.startswith("dynobox.backends.")
        steered = not _STEER_BASH.isdisjoint((*self.scenario.env, *self.scenario.pass_env))
        return (
            Receipt(self.dirs.private, self.site.shell(), wrap) if wrap or of_extension or steered else None
        )

    def run_argv(
        self,
        command: str,
        argv: Sequence[str],
        log: str,
        env: Mapping[str, str],
        *,
        cwd: Path | None = None,
        seconds: float | None = None,
        receipt: Receipt | None = None,
        stdin: Path | None = None,
    ) -> CommandRun:
        """A command that could not start or was ended has no exit code, and its stderr ends with why."""
        stem = secrets.token_hex(4)
        stdout, stderr = self.dirs.private / f"{stem}.out", self.dirs.private / f"{stem}.err"
        spec = Spawn(
            receipt.around(argv) if receipt else argv, env, cwd or self.dirs.work, stdout, stderr, stdin
        )
        code, note = None, ""
        try:
            code = self.wait(self.site.spawn(spec), spec, seconds or self.scenario.timeout)
            if receipt and code is not None:
                code = receipt.exit_code(spec, code, self.warn)
        except (OverLimit, Unproven) as why:
            code, note = None, f"\nit {why}"
        except OSError as error:
            note = f"\nit could not start: {error}"
        (out, out_cut), (err, err_cut) = self.read_output(stdout), self.read_output(stderr)
        self.pending_logs.append(log, f"$ {command}\n{out}{err}{note}\n[exit code {code}]\n")
        return CommandRun(str(command), code, out, err + note, truncated=out_cut or err_cut)

    def wait(
        self, process: Process, spec: Spawn, seconds: float, done: Callable[[], bool] | None = None
    ) -> int | None:
        """The exit code, or None if the process was ended because `done` said so."""
        deadline, disk = time.monotonic() - self.delays.seconds + seconds, DiskWatch(self.dirs.root)
        while (code := process.wait(POLL_SECONDS)) is None:
            try:
                self.pause(0)
            except Interrupted:
                if self.duties.had_any and not self.runtime.stop.overdue:
                    process.end()  # it must not work on beside the teardown
                raise
            if time.monotonic() - self.delays.seconds > deadline:
                process.end()
                raise OverLimit(f"timed out after {self.scenario.timeout:g}s")
            if size_of(spec.stdout) + size_of(spec.stderr) > MAX_OUTPUT_BYTES:
                process.end()
                raise OverLimit(f"was ended for printing more than {MAX_OUTPUT_BYTES >> 20} MiB")
            if why := disk.look():
                process.end()
                raise OverLimit(why)
            if done and done():
                process.end()
                break
        return code
