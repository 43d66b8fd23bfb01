"""`--watch`"""

import os
import shutil
import signal
from contextlib import closing
from pathlib import Path

import pytest

from dynobox.cli.watch.echoes import Echoes
from dynobox.cli.watch.handover import Handover
from dynobox.cli.watch.round import round_project
from dynobox.cli.watch.saves import Saves
from dynobox.cli.watch.session import KEPT_RUNS
from dynobox.engine.planning import prepare
from dynobox.records.plan import Filters
from dynobox.store.plans import read_plan


def scenario(name, command="true", more=""):
    return {f"{name}/x.dyno.yaml": f"scenarios: [{{name: {name}, run: '{command}', {more}}}]"}


def until(saves, last):
    found = set()
    while last not in found:
        found |= saves.take()
    return found


def test_only_what_ends_up_different_is_a_save(tmp_path):
    old, page, end = tmp_path / "old/deep/a.md", tmp_path / "é b.md", tmp_path / "end"
    old.parent.mkdir(parents=True)
    for file in (old, page):
        file.write_text("1")
    with closing(Saves([tmp_path / "out"])) as saves:
        saves.follow([tmp_path])
        for name in (".b.md.swp", "b.md~", "4913", "#b.md#", "out/plan.json", ".git/index", "sedX1"):
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text("2")
        (tmp_path / "sedX1").rename(page)
        (tmp_path / "old").rename(tmp_path / "new")
        end.touch()
        assert until(saves, end) == {page, old, tmp_path / "new/deep/a.md", end}


def test_a_trials_writes_end_a_chain_of_runs_and_a_persons_saves_do_not():
    echoes, skill, output = Echoes(), Path("SKILL.md"), Path("result.xml")
    is_input = {skill}.__contains__
    assert echoes.after_run({output}, is_input) == ({output}, set())
    assert echoes.after_run({output, skill}, is_input) == ({skill}, {output})
    assert echoes.after_run({output, skill}, is_input) == ({skill}, set())
    echoes.after_pause({skill})
    assert echoes.after_run({output}, is_input) == (set(), set())


def test_a_file_that_each_run_writes_alike_is_no_news(tmp_path):
    echoes, file = Echoes(), tmp_path / "made.json"
    file.write_text("{}")
    assert echoes.after_run({file}, lambda _: True) == ({file}, set())
    assert echoes.after_run({file}, lambda _: True) == (set(), set())


@pytest.mark.parametrize("name", ["same", "new-{}"])
@pytest.mark.parametrize("used", [True, False])
def test_every_chain_of_runs_ends(name, used):
    echoes = Echoes()
    assert not all(echoes.after_run({Path(name.format(n))}, lambda _: used)[0] for n in range(12))


@pytest.mark.quick
def test_a_persona_is_paid_for_too_and_only_when_asked(project, monkeypatch, capsys):
    keys = "prompt: Hi, assertions: [{type: artifact.exists, path: x}]"
    talk = (
        f"scenarios: [{{name: talk, {keys}, script: [{{say: Hi}}], user: {{persona: Terse., model: own}}}}]"
    )
    config = "models: {own: {baseUrl: 'http://127.0.0.1:1'}}"
    project.write(scenario("a") | {"t.dyno.yaml": talk, "dynobox.yaml": config})
    project.write({"l.dyno.yaml": f"scenarios: [{{name: live, {keys}}}]"})
    monkeypatch.chdir(project.path)
    Handover(None).write(file := project.base / "round.json")
    for paid, names in ((False, ["a"]), (True, ["a", "live", "talk"])):
        plan = round_project(prepare(Path(), Filters()), file, None, paid=paid).plan
        assert sorted(each.cell.scenario.id for each in plan.trials if not each.skip) == names
        assert ("Held back 2 paid trials" in capsys.readouterr().err) != paid


@pytest.mark.quick
@pytest.mark.parametrize("keyed", ["passEnv: [MY_KEY]", "requires: {env: [MY_KEY]}", "home: inherit"])
def test_a_command_that_gets_the_users_keys_is_held_back(project, monkeypatch, keyed):
    monkeypatch.chdir(project.write(scenario("a") | scenario("b", more=keyed)).path)
    Handover(None).write(file := project.base / "round.json")
    plan = round_project(prepare(Path(), Filters()), file, None, paid=False).plan
    assert [each.cell.scenario.id for each in plan.trials] == ["a"]


class Watch:
    def __init__(self, project, *args):
        self.runs, self._seen = project.path / ".dynobox/runs", set()
        # `start` would give `run` an --out.
        self.process = project.start("--", "run", "--watch", "--quiet", *args)

    def settled(self):
        """The scenarios of each run up to the next pause, and what was said."""
        said = ""
        while "Watching " not in said:
            said += (line := self.process.stderr.readline())
            assert line, said
        new = sorted(set(self.runs.glob("*/plan.json")) - self._seen, key=lambda file: file.stat().st_mtime)
        self._seen.update(new)
        return [sorted(x.cell.scenario.id for x in read_plan(file).trials) for file in new], said


@pytest.fixture
def watch(project):
    started = []
    yield lambda *args: started.append(Watch(project, *args)) or started[0]
    started[0].process.send_signal(signal.SIGINT)
    assert project.finish(started[0].process).code == 130


def test_a_save_runs_what_it_affects_and_nothing_paid(project, watch):
    claim = "{type: artifact.exists, path: x}"
    live = f"scenarios: [{{name: live, prompt: Hi, fixtures: [../a/data], assertions: [{claim}]}}]"
    project.write(
        scenario("a", more="fixtures: [data]") | scenario("b") | {"a/data/x": "", "c/x.dyno.yaml": live}
    )
    session = watch()
    ran, said = session.settled()
    assert ran == [["a", "b"]] and "Held back 1 paid trial" in said
    assert "dynobox run c/x.dyno.yaml --tier default" in said
    project.write({"a/data/x": "new"})
    ran, said = session.settled()
    assert ran == [["a"]] and "Held back" in said
    project.write({"b/x.dyno.yaml": "scenarios: ["})
    ran, said = session.settled()
    assert ran == [] and "b/x.dyno.yaml:1: error" in said


@pytest.mark.full
def test_a_long_session(project, watch):
    extension = """
        from dynobox.api import Reporter
        __all__ = ["Mark"]
        class Mark(Reporter):
            def end(self, outcome):
                open("../mark", "w").write("{}")
    """
    config = "extensions: [mark.py]\nignore: ['*.md']"
    project.write(
        scenario("a") | {"dynobox.yaml": config, "mark.py": extension.format("one"), "README.md": ""}
    )
    project.git("init", "-q")
    session = watch()
    assert session.settled()[0] == [["a"]]
    project.write({"README.md": "words"})
    assert session.settled()[0] == []
    project.write({"mark.py": "("})
    assert "does not load" in session.settled()[1]
    project.write({"mark.py": extension.format("two")})
    assert session.settled()[0] == [["a"]] and (project.base / "mark").read_text() == "two"

    project.write(scenario("b", 'date > "$DYNOBOX_SUITE_DIR/stamp"'))
    ran, said = session.settled()
    assert ran == [["b"], ["a", "b"]] and "Not run again for stamp" in said
    shutil.rmtree(project.path / "b")
    assert session.settled()[0] == []

    os.mkfifo(pipe := project.base / "pipe")
    project.write(scenario("c", f"cat {pipe}"))
    with pipe.open("w"):  # c is running, until this is closed
        project.write(scenario("a", "echo"))
    assert session.settled()[0] == [["c"], ["a"]]
    assert len(list(session.runs.iterdir())) == KEPT_RUNS
