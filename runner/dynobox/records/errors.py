"""Expected errors, and the exit codes of the command line."""

import traceback
from enum import IntEnum

from dynobox.records.status import SkipKind, Status
from dynobox.records.trouble import Outage

EXTENSION_MARK = "__dynobox_extension__"  # a global of each extension module
# An extension that calls `sys.exit(0)` must not end the run green.
ANY_FAULT = (Exception, SystemExit)


class ExitCode(IntEnum):
    PASSED = 0
    FAILED = 1
    USAGE = 2


class DynoboxError(Exception):
    """Ends a command with this message and no traceback. Say the place, the cause and the next step."""

    exit_code = ExitCode.FAILED


class UsageError(DynoboxError):
    exit_code = ExitCode.USAGE


class TrialFault(Exception):
    """Ends one trial before it can be judged."""

    status: Status


class SetupFailed(TrialFault):
    status = Status.SETUP_FAILED


class HarnessFailed(TrialFault):
    status = Status.HARNESS_FAILED


class Untried(HarnessFailed):
    """The CLI never got going, or dynobox or the machine broke, so the scenario was not put to the test."""


class Interrupted(TrialFault):
    status = Status.INTERRUPTED


class Skipped(TrialFault):
    status = Status.SKIPPED

    def __init__(self, kind: SkipKind, reason: str, capability: str | None = None) -> None:
        super().__init__(reason)
        self.kind = kind
        self.capability = capability


class ProviderDown(Skipped):
    def __init__(self, outage: Outage, reason: str) -> None:
        super().__init__(SkipKind.PROVIDER, reason)
        self.outage = outage


def blamed_on_extension(error: BaseException) -> str | None:
    """The error with its file and line, if an extension's code was running."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if EXTENSION_MARK in frame.f_globals:
            return f"{frame.f_code.co_filename}:{line}: the extension raised {error!r}"
    return None
