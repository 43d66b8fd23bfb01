"""Rate limits on a harness's own provider, where the CLI does the waiting."""

import json

import pytest

from dynobox.instruments import delays
from dynobox.records.events import Retrying, Session
from dynobox.records.trouble import Outage, Trouble
from dynobox.trial import cooldown, provider

AGENT = """#!/bin/sh
[ -z "$WAIT" ] || echo '{"type":"system","subtype":"api_retry","error_status":429,"retry_delay_ms":'"$WAIT}"
sleep "${SLEEP:-0}"
[ -z "$GIVE_UP" ] || exec echo '{"type":"result","is_error":true,"api_error_status":429,"result":"Slow."}'
echo '{"type":"assistant","message":{"content":[{"type":"text","text":"ok"}]}}'
sleep "${HANG:-0}"
echo '{"type":"result","subtype":"success","is_error":false,"result":"ok"}'
"""
LIMIT = Trouble(429, "")


def test_a_limit_costs_neither_the_trials_time_nor_the_later_trials(project):
    scenarios = [
        {"name": "passed: waits", "timeout": "3s", "env": {"WAIT": "45000", "SLEEP": "4"}},
        {"name": "harness_failed: hangs", "timeout": "1s", "env": {"WAIT": "45000", "HANG": "40"}},
        {"name": "skipped: gives up", "env": {"GIVE_UP": "1"}},
        {"name": "passed: later"},
    ]
    listed = [{"prompt": "p", "assertions": [{"type": "harness.finished"}], **each} for each in scenarios]
    project.write({
        "agent": AGENT,
        "a.dyno.yaml": json.dumps({"scenarios": listed}),
        "dynobox.yaml": "harnesses: {cli: {command: [./agent], like: claude-code}}\n"
        "tiers: {t: {harnesses: [cli], concurrency: 1}}",
    })  # fmt: skip
    result = project.run("run", env={"ANTHROPIC_API_KEY": "a-made-up-key"})
    result.assert_statuses_as_named()
    assert "HTTP 429" in result.job("passed: waits")["warnings"][0]
    assert "timed out" in result.job("harness_failed: hangs")["diagnostics"][0]
    assert "could not be waited out" in result.job("skipped: gives up")["skip"]["reason"]


@pytest.fixture
def clock(monkeypatch):
    now = [1000.0]
    for module in (delays, cooldown, provider):
        monkeypatch.setattr(module, "monotonic", lambda: now[0])
    return now


def test_waits_count_once_and_only_as_they_pass(clock):
    waits = delays.Delays()
    waits.begin(LIMIT, 40)
    clock[0] += 10
    waits.begin(LIMIT, 40)
    assert (waits.seconds, waits.pending) == (10, LIMIT)
    clock[0] += 100
    assert (waits.seconds, waits.pending) == (50, None)
    waits.begin(LIMIT, None)
    clock[0] += 1000
    assert (waits.seconds, waits.pending) == (110, LIMIT)
    waits.begin(LIMIT, 480)
    clock[0] += 480
    assert (waits.allows(10, 0), waits.allows(11, 0)) == (True, False)


def test_a_cli_that_retries_a_limit_without_end_is_ended(clock):
    retries = []
    watch = provider.RetryWatch(lambda: Session(retries=tuple(retries)), delays.Delays())
    for _ in range(4):
        retries.append(Retrying(429, "", 45))
        assert watch.look(len(retries)) is None
        clock[0] += 45
    retries.append(Retrying(429, "", 45))
    assert watch.look(len(retries)).limited


@pytest.mark.parametrize(("status", "expected"), [(429, [5, 15, 30, 60, 60, 60, 60, 60]), (503, [5, 15])])
def test_trouble_that_ends_trial_after_trial_is_lasting(clock, status, expected):
    spacing, pauses, outage = cooldown.Cooldown(), [], Outage("m", status, "")
    spacing.failed(outage, clock[0])
    while not spacing.lasting:
        pauses.append(spacing.seconds_left)
        clock[0] += pauses[-1]
        spacing.failed(outage, clock[0])
    assert pauses == expected
    clock[0] += 60
    assert not spacing.lasting  # one more may try
    spacing.failed(outage, clock[0])
    assert spacing.lasting
    spacing.got_through()
    spacing.failed(outage, clock[0])
    assert (spacing.lasting, spacing.seconds_left) == (None, 5)


def test_a_blip_that_ends_many_trials_at_once_is_not_lasting(clock):
    spacing, began = cooldown.Cooldown(), clock[0]
    for _ in range(8):
        clock[0] += 1
        spacing.failed(Outage("m", 503, ""), began)
    assert (spacing.lasting, spacing.seconds_left) == (None, 5)
