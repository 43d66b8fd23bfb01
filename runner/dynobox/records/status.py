"""The closed sets of outcomes that every layer shares."""

from enum import StrEnum

SHARD_VIEW = "this is only the view of"  # how a shard's last reason for each tier starts


class Status(StrEnum):
    PASSED = "passed"
    ASSERTION_FAILED = "assertion_failed"
    SETUP_FAILED = "setup_failed"
    HARNESS_FAILED = "harness_failed"
    SKIPPED = "skipped"
    INTERRUPTED = "interrupted"
    MISSING = "missing"

    @property
    def judged(self) -> bool:
        return self is Status.PASSED or self.failed

    @property
    def failed(self) -> bool:
        return self in (Status.ASSERTION_FAILED, Status.SETUP_FAILED, Status.HARNESS_FAILED)


class ClaimStatus(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    UNANSWERED = "unanswered"


class SkipKind(StrEnum):
    DECLARED = "declared"
    UNSUPPORTED = "unsupported"
    NO_SCRIPT = "no-script"
    NOT_INSTALLED = "not-installed"
    CREDENTIAL = "credential"
    BUDGET = "budget"
    QUOTA = "quota"
    NEEDS = "needs"
    PROVIDER = "provider"
    DECIDED = "decided"
    UNAFFECTED = "unaffected"


# These come of the suite itself, so any other run of it would skip the same trials.
LASTING_SKIPS = (SkipKind.DECLARED, SkipKind.UNSUPPORTED, SkipKind.NO_SCRIPT)


class Verdict(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    ADVISORY = "advisory"
    NOT_RUN = "not-run"
