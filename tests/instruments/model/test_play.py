import subprocess

import pytest

from dynobox.instruments.base import Phase
from dynobox.records.channels import MODEL_INPUT, PLAYED
from dynobox.records.errors import HarnessFailed, Skipped
from dynobox.records.script import NativeCall
from dynobox.records.status import SkipKind
from tests.instruments.model.clients import AGENTS, ChatAgent, MessagesAgent


@pytest.mark.parametrize("kind", AGENTS)
def test_retries_replay_and_side_requests_do_not_advance(start, kind):
    trial = start({"shell": "delegate"}, {"shell": "two"}, {"say": "Done."})
    agent = kind(trial.route)
    title, helper = kind(trial.route, tools=()), kind(trial.route, prompt="delegate")
    assert title.ask().text == "OK."
    for command in ("delegate", "two"):
        turn = agent.ask()
        assert turn.input == {"command": command}
        assert helper.ask().text == "OK."
        assert agent.ask() == turn
        agent.answer(turn, "fine")
    assert agent.ask().text == "Done."
    evidence = trial.end()
    assert len(evidence[PLAYED]) == 2
    assert "delegate" not in evidence[MODEL_INPUT]


def test_subagent_header_gets_a_plain_answer(start):
    trial = start({"shell": "one"})
    assert MessagesAgent(trial.route, headers={"X-Claude-Code-Agent-Id": "a1"}).ask().text == "OK."
    assert MessagesAgent(trial.route).ask().name == "sh"


def test_script_is_expanded_at_launch_and_earlier_requests_leave_no_trace(start):
    trial = start({"say": "Port ${LATE}."}, launch=False)
    assert ChatAgent(trial.route, prompt="from set-up").ask().text == "OK."
    trial.variables["LATE"] = "81"
    trial.collect(Phase.LAUNCH)
    assert ChatAgent(trial.route).ask().text == "Port 81."
    assert trial.model.requests == 1
    assert "from set-up" not in trial.end()[MODEL_INPUT]


def test_wiring_allows_the_scripts_actions(start):
    trial = start({"read": "${DYNOBOX_WORKDIR}/a"}, {"say": "Hm."}, {"shell": "ls"})
    assert [(action.kind, dict(action.fields)) for action in trial.wiring.allow] == [
        ("read", {"path": str(trial.dirs.work / "a")}),
        ("shell", {"command": "ls"}),
    ]


def test_fallbacks_run_in_a_real_shell_with_awkward_names(start):
    name = "-it's $(touch oops)"
    steps = {"read": name}, {"search": "-ne+dle; '"}, {"skill": "tidy"}
    trial = start(*steps, {"fetch": "${DYNOBOX_MODEL_URL}/a?b=[1]&c='"})
    work = trial.dirs.work
    (work / name).write_text("-needle; '\n")
    (work / ".toy/skills/tidy").mkdir(parents=True)
    (work / ".toy/skills/tidy/SKILL.md").write_text("Tidy up.")

    def run(turn):
        command = ["sh", "-c", turn.input["command"]]
        env = {"PATH": "/usr/bin:/bin"}
        return subprocess.run(command, cwd=work, env=env, capture_output=True, text=True, check=True).stdout

    agent = ChatAgent(trial.route, prompt="Skills: skills/tidy/SKILL.md")
    assert agent.finish(run)[-1].text == "The script has ended."
    read, search, skill, fetch = (call.result for call in trial.end()[PLAYED])
    assert (read, search, skill) == ("-needle; '\n", f"./{name}:1:-needle; '\n", "Tidy up.")
    assert "answers only POST" in fetch
    assert not (work / "oops").exists()


def test_a_skill_that_the_harness_did_not_list_is_not_read(start):
    trial = start({"skill": "tidy"})
    turn = ChatAgent(trial.route, prompt="Use tidy. Skills: skills/un-tidy/SKILL.md").ask()
    ran = subprocess.run(["sh", "-c", turn.input["command"]], capture_output=True, text=True, check=False)
    assert (ran.returncode, ran.stderr) == (1, "the harness did not offer the skill tidy\n")


def test_missing_tool_ends_the_conversation_and_skips(start):
    trial = start({"shell": "one"}, {"tool": {"name": "Teleport", "input": {}}}, {"shell": "never"})
    assert [turn.name for turn in ChatAgent(trial.route).finish()] == ["sh", None]
    with pytest.raises(Skipped, match="toy offers no 'Teleport' tool, which step 2 of 3 needs") as caught:
        trial.collect(Phase.SNAPSHOT)
    assert caught.value.kind is SkipKind.UNSUPPORTED


def test_prelude_comes_first_and_resumed_results_are_joined(start):
    trial = start(
        {"shell": "slow"},
        prelude=lambda action, offered: [NativeCall("look", {})],
        resume=lambda played, offered: NativeCall("wait", {}) if "running" in played.result else None,
    )
    results = iter(["seen", "running 1", "running 2", "exit 0"])
    turns = ChatAgent(trial.route).finish(lambda _: next(results))
    assert [turn.name for turn in turns] == ["look", "sh", "wait", "wait", None]
    assert [(call.step, call.call.name, call.result) for call in trial.end()[PLAYED]] == [
        (-1, "look", "seen"),
        (0, "sh", "running 1\nrunning 2\nexit 0"),
    ]


def test_unfinished_script_fails_and_says_where(start):
    trial = start({"shell": "one"}, {"say": "Done."})
    with pytest.raises(HarnessFailed, match="no request that offered tools"):
        trial.end()
    agent = ChatAgent(trial.route)
    agent.ask()
    agent.history += agent.said
    assert agent.ask().text == "OK."
    with pytest.raises(HarnessFailed, match="no result for step 1 of 2, a call of sh"):
        trial.end()
