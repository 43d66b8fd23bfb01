"""What the gate makes of a `provider` skip, and what counts as an outage."""

from dataclasses import replace
from decimal import Decimal

import pytest

from dynobox.gate.verdict import gate
from dynobox.records.events import Usage
from dynobox.records.plan import GateRules, PlannedTier, Skip
from dynobox.records.results import Attempt, Try
from dynobox.records.status import SkipKind, Verdict
from dynobox.records.trouble import Outage, Trouble
from tests.support.records import cell, claim, plan, result

ALLOWED = GateRules(allow_skips=(SkipKind.PROVIDER, SkipKind.CREDENTIAL))
DOLLAR = Usage(10, 1, Decimal(1))


def live(status, name="a", model="m", **changes):
    return result(status, name, **{"cell": cell(name, model=model), "usage": DOLLAR, **changes})


def down(name="b", **changes):
    grounds = {"skip": Skip(SkipKind.PROVIDER, "m kept failing"), "outage": Outage("m", 503, "Busy.")}
    return live("skipped", name, **grounds | changes)


def gated(*attempts, rules=ALLOWED):
    planned = plan([replace(each, skip=None) for each in attempts[0]], tiers=(PlannedTier("t1", rules),))
    numbered = [
        Attempt("p1", None, n, [replace(each, attempt=n) for each in own])
        for n, own in enumerate(attempts, 1)
    ]
    return gate(planned, numbered)


@pytest.mark.parametrize(
    ("status", "message", "expected"),
    [
        (529, "Overloaded", True),
        (502, "", True),
        (429, "Too many requests", True),
        (None, "Overloaded (overloaded_error)", True),
        (None, "mcp.example.com cannot be reached: [Errno 111] Connection refused", True),
        (None, "its reply (text/event-stream) was cut short", True),
        (None, "its reply (text/html) is no answer of a model", False),
        (None, "h cannot be reached: certificate verify failed", False),
        (None, "h cannot be reached: [Errno -2] Name or service not known", False),
        (None, "TypeError: x is undefined", False),
        (400, "Overloaded", False),
        (401, "Connection refused", False),
        (404, "", False),
        (501, "Not implemented", False),
        (429, "You exceeded your current quota", False),
        (500, "litellm.AuthenticationError: Incorrect key", False),
        (500, "the request exceeds the available context size", False),
        (500, "unknown model", False),
        (500, "MCP server 'db' failed to start: status 500", False),
        (503, "a hook stopped the turn: status 503", False),
    ],
)
def test_what_is_an_outage(status, message, expected):
    assert Trouble(status, message).outage is expected


def test_an_outage_is_red_unless_allowed_and_is_never_judged():
    results = [live("passed"), down()]
    assert gated(results, rules=GateRules()).verdict is Verdict.FAILED
    assert gated(results, rules=replace(ALLOWED, min_pass_rate=Decimal(1))).verdict is Verdict.PASSED
    assert gated(results, rules=replace(ALLOWED, min_judged=2)).verdict is Verdict.FAILED


@pytest.mark.parametrize(
    "forged",
    [
        down(outage=None),
        down(outage=Outage("m", 401, "Wrong key.")),
        down(model="scripted"),
        down(claims=(claim("failed"),)),
    ],
)
def test_grounds_that_do_not_hold_are_red_even_when_allowed(forged):
    outcome = gated([live("passed"), forged])
    assert outcome.verdict is Verdict.FAILED
    assert "cannot confirm" in outcome.tiers["t1"].reasons[0]


@pytest.mark.parametrize("skipped", [down(), live("skipped", "b")])
def test_a_skip_leaves_an_earlier_failure_standing(skipped):
    outcome = gated([live("passed"), live("assertion_failed", "b")], [live("passed"), skipped])
    assert (outcome.verdict, outcome.results[1].status.failed) == (Verdict.FAILED, True)
    assert not outcome.tiers["t1"].flaky


def test_a_tolerated_failure_does_not_hide_the_skip_that_followed_it():
    attempts = [live("passed"), live("assertion_failed", "b")], [live("passed"), down()]
    assert gated(*attempts, rules=GateRules(min_pass_rate=Decimal("0.5"))).verdict is Verdict.FAILED


def test_each_try_of_each_attempt_is_counted_once():
    first = [live("passed"), down(earlier_tries=(Try(1, DOLLAR),))]
    resumed = [live("passed", carried_from=1), live("passed", "b", earlier_tries=2 * (Try(1, DOLLAR),))]
    afresh = [live("passed"), live("passed", "b")]
    costs = [gated(*[first, resumed, afresh][:n]).spend.cost_usd for n in (1, 2, 3)]
    assert costs == [3, 4, 6]
    unknown = gated([live("passed"), down(usage=Usage(5, 0))], afresh).spend
    assert (unknown.cost_usd, unknown.known_usd, unknown.unknown) == (None, 3, 1)


@pytest.mark.parametrize(("status", "verdict"), [(429, Verdict.PASSED), (503, Verdict.FAILED)])
def test_allowing_quota_allows_a_lasting_rate_limit_and_no_other_outage(status, verdict):
    results = [live("passed"), down(outage=Outage("m", status, "Slow down."))]
    assert gated(results, rules=GateRules(allow_skips=(SkipKind.QUOTA,))).verdict is verdict
