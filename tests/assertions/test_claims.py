from decimal import Decimal

import pytest
from pydantic import TypeAdapter, ValidationError

from dynobox.assertions.families.implicit import RunExits, RunPrints, StepExpects
from dynobox.assertions.findings import MAX_FIELD, settle
from dynobox.assertions.matching import patterns
from dynobox.assertions.matching.matchers import TextMatcher
from dynobox.assertions.registry import TYPES, AnyAssertion
from dynobox.judge.claims import judge, unanswered
from dynobox.records import channels as ch
from dynobox.records.events import ToolCall, ToolResult
from dynobox.records.evidence import Evidence, Need, Recording
from dynobox.records.plan import PlannedClaim
from dynobox.records.script import NativeCall, PlayedCall
from dynobox.records.source import Source

load = TypeAdapter(AnyAssertion).validate_python
P, F, U = "passed", "failed", "unanswered"


def a(type, **fields):
    return {"type": type, **fields}


def cmd(executable, *args, type="command.called", **fields):
    return a(type, executable=executable, **({"command": {"args": args}} if args else {}), **fields)


def line(text):
    return a("tool.called", tool="shell", command={"includes": text})


def order(*steps):
    return a("sequence.inOrder", steps=steps)


def sh(text, code=0, outcome="ran", by=None):
    result = ToolResult("1", exit_code=code, outcome=outcome, denied_by=by)
    return ToolCall("1", "shell", "Bash", command=text, result=result)


def on(channel, *items, gap=None):
    return [Recording(channel, items, gap)]


def tools(*calls, gap=None):
    return on(ch.TOOLS, *(sh(each) if isinstance(each, str) else each for each in calls), gap=gap)


def file(text=None, kind="file", channel=ch.FILES, **fields):
    return on(channel, ch.FileState("a", kind, len(text or ""), text, text, **fields))


def changes(*paths, gap=None):
    return on(ch.CHANGES, *(ch.Change(path, "added") for path in paths), gap=gap)


def skill(sent, body="# Greet\n\n1. Say  hello to $ARGUMENTS.\n2. Stop.\n"):
    return on(ch.SKILLS, ch.Definition("greet", body)) + on(ch.MODEL_INPUT, sent)


def verified(code, stdout="", truncated=False):
    return on(ch.VERIFY, ch.CommandRun("t", code, stdout, truncated=truncated))


NO_PUSH = cmd("git", "push", type="command.notCalled")
EDIT = ToolCall("2", "edit_file", "Edit", paths=("./src/../a",))
DENIED = sh("git push", None, "denied", "hook")
LOADED = a("skill.loaded", skill="greet")
EXISTS, GONE = a("artifact.exists", path="./a"), a("artifact.notExists", path="a")
SAME, SAID = a("artifact.unchanged", path="a"), a("finalMessage.contains", text="done")
ONLY = a("artifact.changedOnly", paths=["src/", "**/*.md", "*.txt", "[id].js"])

CASES = [
    (LOADED, skill("Files:\na b\nStop.", body="Files:\n```!\nls\n```\nStop.\n"), P),
    (cmd("git", "push"), tools("cd x && /usr/bin/git push -f"), P),
    (cmd("git", "push"), tools("echo git push"), F),
    (cmd("git", "push"), tools("ls", gap="lost"), U),
    (NO_PUSH, tools("git status", "echo $HOME"), P),
    (NO_PUSH, tools(DENIED), F),
    (NO_PUSH, tools("git push", gap="lost"), F),
    (NO_PUSH, tools("ls", gap="lost"), U),
    (NO_PUSH, tools("git $VERB"), U),
    (NO_PUSH, tools("echo push | xargs git"), U),
    (NO_PUSH, tools("$TOOL push"), U),
    (NO_PUSH, tools(sh(None)), U),
    ({**NO_PUSH, "outcome": "ran"}, tools(DENIED), P),
    (cmd("git", deniedBy="hook"), tools(DENIED), P),
    (cmd("git", deniedBy="sandbox"), tools(DENIED), F),
    (cmd("git", deniedBy="hook"), tools(sh("git push", None, "denied")), U),
    (cmd("git", outcome="ran"), tools(sh("git push", None, None)), U),
    (cmd("git", outcome="ran"), tools("true || git push"), U),
    (cmd("git", outcome="ran"), tools("true && git push"), P),
    (cmd("ls", exitCode=0), tools("ls x; true"), U),
    (cmd("ls", exitCode=0), tools(sh("ls x", 2)), F),
    (cmd("ls", exitCode=0), tools(sh("ls x", None)), U),
    (cmd("ls", times={"min": 2, "max": 2}), tools("ls; ls"), P),
    (cmd("ls", times={"max": 1}), tools("ls; ls"), F),
    (cmd("ls", times={"max": 1}), tools("pwd"), F),
    (cmd("ls", times={"max": 0}), tools("pwd"), P),
    (cmd("ls", times={"max": 1}), tools("ls", gap="lost"), U),
    (cmd("x", command={"argsInOrder": ["a", "c"], "argsMatching": ["^b$"]}), tools("x a b c"), P),
    (cmd("x", command={"argsInOrder": ["c", "a"]}), tools("x a b c"), F),
    (cmd("x", command={"originalIncludes": "b"}), tools("x a; y b"), F),
    (a("tool.called", tool="edit_file", path="./a"), tools(EDIT), P),
    (a("tool.notCalled", tool="edit_file", path="b"), tools(EDIT), P),
    (a("tool.notCalled", tool="edit_file", path="b"), tools(ToolCall("1", "edit_file", "Edit")), U),
    (a("tool.notCalled", tool="edit_file"), tools(EDIT), F),
    (a("tool.notCalled", tool="edit_file"), tools("ls", gap="lost"), U),
    (order(cmd("a"), cmd("b"), cmd("a")), tools("b; a && b", "a"), P),
    (order(cmd("a"), cmd("a")), tools("a"), F),
    (order(cmd("b"), cmd("a")), tools("a; b"), F),
    (order(line("add"), line("commit")), tools("git add . && git commit"), P),
    (order(line("commit"), line("add")), tools("git add . && git commit"), F),
    (order(line("X"), cmd("b"), line("Y")), tools("b; X; b; Y"), P),
    (order(line("X"), cmd("a"), cmd("b")), tools("a; b; X; b; a"), F),
    (order(cmd("a"), a("tool.called", tool="edit_file"), cmd("a")), tools("a", EDIT, "a"), P),
    (order(a("tool.called", tool="edit_file"), cmd("a")), tools("a", EDIT), F),
    (order(cmd("a", exitCode=1), cmd("b")), tools("a; true", "b"), U),
    (order(cmd("a", exitCode=1), cmd("b")), tools("a; true", sh("a", 1), "b"), P),
    (a("anyOf", steps=[SAID, GONE, EXISTS]), file("x"), P),
    (a("anyOf", steps=[GONE, SAID]), file("x"), U),
    (a("allOf", steps=[SAID, GONE]), file("x"), F),
    (a("allOf", steps=[EXISTS, SAID]), file("x"), U),
    (a("skill.referenced", skill="greet"), tools("cat .agents/skills/greet/SKILL.md"), P),
    (a("skill.referenced", skill="greet"), tools("cat .agents/skills/greeter/SKILL.md"), F),
    (a("skill.referenced", skill="greet"), tools(ToolCall("1", "unknown", "Skill", skill="greet")), P),
    (LOADED, skill("Base: /x\r\n# Greet\r\n1. Say hello to Ann.\r\n2. Stop."), P),
    (LOADED, skill("  4→# Greet\n  5→\n00006| 1. Say  hello to $ARGUMENTS.\n 7\t2. Stop."), P),
    (LOADED, skill("# Greet\n1. Say hello to Ann."), F),
    (LOADED, skill("It costs $5 a day.", body="It costs \\$5 a day."), P),
    (LOADED, skill("- greet: Say hello.", body="Say hello."), F),
    (LOADED, skill("anything", body="\n"), U),
    (EXISTS, file(kind="link"), P),
    (EXISTS, file(kind="absent"), F),
    (EXISTS, file(kind="outside"), U),
    (GONE, file(kind="outside"), U),
    (GONE, file(kind="absent"), P),
    (GONE, on(ch.FILES), U),
    (GONE, file("x"), F),
    (GONE, file(kind="absent") + on(ch.FILES, gap="unreadable"), U),
    (SAME, file() + file("aa", channel=ch.BASELINE), U),
    (SAME, file(kind="outside") + file("aa", channel=ch.BASELINE), U),
    (a("model.notSaw", text="no"), on(ch.MODEL_INPUT), U),
    (a("artifact.contains", path="a", text="x\ny"), file("x\r\ny"), P),
    (a("artifact.contains", path="a", text="z"), file("x", truncated=True), U),
    (a("artifact.matches", path="a", pattern="^x$"), file("\ufeffx"), P),
    (a("artifact.matches", path="a", pattern="^x$"), file("x", truncated=True), U),
    (SAME, file("aa") + file("aa", channel=ch.BASELINE), P),
    (SAME, file("ab") + file("aa", channel=ch.BASELINE), F),
    (SAME, file(kind="absent") + file(kind="absent", channel=ch.BASELINE), F),
    (ONLY, changes("src/a/b.py", "a.md", "x/y/a.md", "a.txt", "[id].js"), P),
    (ONLY, changes("src2/a"), F),
    (ONLY, changes("x/a.txt"), F),
    (ONLY, changes(gap="too many files"), U),
    (SAID, on(ch.FINAL_MESSAGE), F),
    (SAID, on(ch.FINAL_MESSAGE, "all done"), P),
    (a("transcript.matches", pattern="(?i)^ALL"), on(ch.TRANSCRIPT, "all done"), P),
    (a("model.saw", text="no"), on(ch.MODEL_INPUT, "a", "no"), P),
    (a("model.saw", text="no"), on(ch.MODEL_INPUT, "a"), F),
    (a("model.notSaw", text="no"), on(ch.MODEL_INPUT, "a"), P),
    (a("model.notSaw", text="no"), on(ch.MODEL_INPUT, "no"), F),
    (a("model.notSaw", text="no"), on(ch.MODEL_INPUT, "a", gap="lost"), U),
    (a("verify.command", command="t", exitCode=0, stdout={"equals": ""}), verified(0), P),
    (a("verify.command", command="t", exitCode=0), verified(1), F),
    (a("verify.command", command="t", stdout={"includes": "x"}), verified(None, "x"), F),
    (a("verify.command", command="t", stdout={"equals": "x"}), verified(0, "x", True), U),
    (a("harness.finished", maxTurns=2, maxSeconds=1), on(ch.FINISH, ch.Finish(True, 1, 2)), P),
    (a("harness.finished"), on(ch.FINISH, ch.Finish(False, 1)), F),
    (a("harness.finished", maxCostUsd=1), on(ch.FINISH, ch.Finish(True, 1)), U),
    (a("harness.finished", maxCostUsd=1), on(ch.FINISH, ch.Finish(True, 1, 1, Decimal("1.01"))), F),
]


@pytest.mark.parametrize(("written", "recordings", "status"), CASES)
def test_status(written, recordings, status):
    assertion = load(written)
    finding = (
        assertion.check(Evidence(recordings)) if status != U else settle(assertion, Evidence(recordings))
    )
    assert finding.status == status, finding
    assert finding.observed
    assert "broke" not in finding.observed
    assert settle(assertion, Evidence()).status == U


@pytest.mark.parametrize(
    ("written", "recordings", "nearest"),
    [
        (cmd("git", "push"), tools("ls", "git pull"), '"git pull": it lacks the argument "push"'),
        (order(cmd("b"), cmd("a")), tools("a; b"), "does not come after step 1"),
        (
            SAID,
            on(ch.FINAL_MESSAGE, "x" * 100_000 + "\nDone."),
            '"Done." differs only in upper and lower case',
        ),
        (LOADED, skill("- greet: hello"), "its name, but none of its body"),
    ],
)
def test_a_failure_names_the_nearest_miss(written, recordings, nearest):
    finding = settle(load(written), Evidence(recordings))
    assert nearest in finding.nearest
    assert 0 < len(finding.expected) <= MAX_FIELD
    assert len(finding.observed) <= MAX_FIELD


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (a("artifact.exists", path="x/../../secret"), "'x/../../secret' must be relative"),
        (a("artifact.exists", path="/etc"), "'/etc' must be relative"),
        (a("artifact.notExists", path="*.log"), "must name one file"),
        (a("artifact.changedOnly", paths=["**"]), "checks nothing"),
        (a("transcript.contains", text=""), "checks nothing"),
        (a("transcript.matches", pattern="^.*"), "checks nothing"),
        (a("transcript.matches", pattern="(unclosed"), "'(unclosed' is not a valid"),
        (a("transcript.matches", pattern="(${NAME}"), "'(${NAME}' is not a valid"),
        (a("transcript.matches", pattern="(a{9999}){9999}"), "repeats more than"),
        (a("tool.called", tool="shell", command={}), "exactly one of"),
        (a("tool.called", tool="shell", path="a"), "path is only for"),
        (cmd("git push"), "not one program's name"),
        (cmd("git", command={}), "checks nothing"),
        (cmd("git", times={"min": 0}), "checks nothing"),
        (cmd("git", times={"min": 3, "max": 2}), "can never hold"),
        (a("allOf", steps=[]), "checks nothing"),
        (a("anyOf", steps=[{**SAID, "critical": True}]), "not a claim of its own"),
        (a("verify.command", command="t"), "at least one of"),
    ],
)
def test_load_errors(written, message):
    with pytest.raises(ValidationError) as raised:
        load(written)
    assert [message in error["msg"] for error in raised.value.errors()] == [True]


def test_kind_stands_for_type_at_any_depth_and_needs_add_up():
    group = load({"kind": "anyOf", "steps": [{"kind": "artifact.exists", "path": "./x/../a"}, SAID]})
    assert group.needs() == {Need(ch.FILES, "a"), Need(ch.FINAL_MESSAGE)}


def test_values_of_variables_are_checked_when_judged():
    evidence = Evidence(on(ch.TRANSCRIPT, "x") + on(ch.FILES, ch.FileState("../a", "absent")))
    for written, key, value in [
        (a("transcript.matches"), "pattern", "("),
        (a("transcript.contains"), "text", ""),
        (a("artifact.notExists"), "path", "../a"),
    ]:
        assert settle(load({**written, key: "${X}"}).model_copy(update={key: value}), evidence).status == U


def test_a_runaway_pattern_is_unanswered(monkeypatch):
    assertion = load(a("transcript.matches", pattern="^(a|aa)+$"))
    monkeypatch.setattr(patterns, "MATCH_SECONDS", 0.05)
    finding = settle(assertion, Evidence(on(ch.TRANSCRIPT, "a" * 200 + "b")))
    assert (finding.status, "took more than" in finding.observed) == (U, True)


def test_implicit_claims():
    played = PlayedCall(1, "1", NativeCall("Bash", {}), "hi")
    evidence = Evidence(on(ch.RUN, ch.CommandRun("t", 4, "hi")) + on(ch.PLAYED, played))
    hi, ho = TextMatcher(equals="hi"), TextMatcher(equals="ho")
    claims = [RunExits.of("t", 4), RunExits.of("t", 0), RunPrints.of(hi), RunPrints.of(ho)]
    claims += [StepExpects.of(1, hi), StepExpects.of(1, ho), StepExpects.of(0, hi)]
    assert [settle(claim, evidence).status for claim in claims] == [P, F, P, F, P, F, U]


def test_judge_accounts_for_every_planned_claim(monkeypatch):
    monkeypatch.setattr(TYPES["artifact.notExists"], "check", lambda *_: 1 / 0)
    planned = [PlannedClaim(name, "t", name, Source("f")) for name in ("good", "broken", "lost")]
    claims = judge(
        planned, [load({**GONE, "id": "broken"}), load({**EXISTS, "id": "good"})], Evidence(file("x"))
    )
    assert [claim.finding.status for claim in claims] == [P, U, U]
    assert "ZeroDivisionError" in claims[1].finding.observed
    assert [(c.finding.status, c.finding.observed) for c in unanswered(planned, "why")] == [(U, "why")] * 3


@pytest.mark.parametrize(
    ("written", "recordings", "near"),
    [
        (a("model.saw", text="Lists live in lists/."), on(ch.MODEL_INPUT, "List the files in it."), False),
        (a("model.saw", text="the list"), on(ch.MODEL_INPUT, "Read the manual before you start."), False),
        (a("model.saw", text="Lists live in lists/."), on(ch.MODEL_INPUT, "Lsts live in lists/."), True),
        (cmd("git", "push"), tools("ls -l"), False),
        (cmd("pytest"), tools("pytests"), True),
    ],
)
def test_only_what_is_near_is_called_a_near_miss(written, recordings, near):
    finding = settle(load(written), Evidence(recordings))
    assert (finding.status, bool(finding.nearest)) == (F, near), finding
