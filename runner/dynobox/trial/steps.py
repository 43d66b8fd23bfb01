"""Runs a list of the user's commands: prep, set-up or teardown."""

import time
from collections.abc import Callable, Sequence

from dynobox.logs import tail
from dynobox.records.results import SetupStep
from dynobox.trial.context import Context


def run_steps(
    trial: Context,
    commands: Sequence[str],
    log: str,
    steps: list[SetupStep],
    *,
    keep_going: bool = False,
    left: Callable[[Sequence[str]], None] = lambda _: None,
) -> str | None:
    """Runs them in order within one time limit, and describes the first that failed.

    After each, `left` is told those that are still to run.
    """
    failure, deadline = None, time.monotonic() + trial.scenario.timeout
    for done, command in enumerate(trial.expand(commands), 1):
        began = time.monotonic()
        ran = trial.run(command, log, strict=trial.strict, seconds=max(deadline - began, 0.001))
        steps.append(SetupStep(ran.command, ran.exit_code, milliseconds_since(began)))
        left(commands[done:])
        if ran.exit_code != 0:
            how = "did not finish" if ran.exit_code is None else f"exited with code {ran.exit_code}"
            output = tail(trial.secrets.text(ran.stdout + ran.stderr))
            failure = failure or f"command {how}: {command}\n{output}".rstrip()
            if not keep_going:
                break
    return failure


def milliseconds_since(began: float) -> int:
    return round((time.monotonic() - began) * 1000)
