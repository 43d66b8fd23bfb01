"""Tells when no command of the agent's could start, which would make its negative claims empty."""

import re
import shlex
from collections.abc import Mapping, Sequence

from dynobox.records.events import Session
from dynobox.records.regexes import Regex
from dynobox.trial.context import Context

PROBE_SECONDS = 30.0
SANDBOX_ERROR = Regex(r"^(?:bwrap: |sandbox-exec: ).*|\bbubblewrap is unavailable.*", re.MULTILINE)
REMEDY = (
    "Ubuntu 24.04 and most containers deny it user namespaces. On Ubuntu, run "
    "`sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0` or load AppArmor's profile "
    "bwrap-userns-restrict. Or turn the sandbox off in the CLI's settings"
)


def missing_shell(session: Session, failure: re.Pattern[str]) -> str | None:
    """Every command must have failed so, since a missing folder gives the same error."""
    results = (call.result for call in session.calls if call.kind == "shell" and call.result)
    said = [
        failure.match(result.output) if result.is_error else None
        for result in results
        if result.outcome != "denied"
    ]
    if not (said and said[0] and all(said)):
        return None
    return f"could not start a shell: {said[0][0].strip()}\nInstall bash where the agent runs"


def broken_sandbox(
    trial: Context, session: Session, probe: Sequence[str], env: Mapping[str, str]
) -> str | None:
    """A probe that runs clears it, since a command of the agent's own can print the same words."""
    if not probe:
        return None
    argv = (*trial.expand(trial.scenario.wrap), *probe)
    done = trial.run_argv(shlex.join(probe), argv, "sandbox.log", env, seconds=PROBE_SECONDS)
    outputs = (done.stdout, done.stderr, *(call.result.output for call in session.calls if call.result))
    if done.exit_code == 0 or not (error := SANDBOX_ERROR.search("\n".join(outputs))):
        return None
    remedy = f"\n{REMEDY}" if error[0].startswith("bwrap") else "\nTurn the sandbox off in the CLI's settings"
    return f"could not start its sandbox, so no command ran in it: {error[0]}{remedy}"
