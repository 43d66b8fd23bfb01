"""An agent that misbehaves costs its own trial, and the run goes on."""

import json
import os
import sys
import tarfile
from pathlib import Path

import pytest

from dynobox.trial import disk
from tests.limits.capped import run_capped

EXISTS = {"type": "artifact.exists", "path": "f"}
CONTAINS = {"type": "artifact.contains", "path": "f", "text": "needle"}
SPARSE = "dd if=/dev/null of=f bs=1048576 seek=10240"
NEST = f"'{sys.executable}' -c 'import os\nfor _ in range(3000): os.mkdir(\"d\"); os.chdir(\"d\")'"


def agent(name, command, claim=EXISTS):
    script = [{"shell": command}, {"say": "Done."}]
    return {"name": name, "harnesses": ["playback"], "prompt": "go", "script": script, "assertions": [claim]}


def plain(name, command, *claims):
    return {"name": name, "run": command} | ({"assertions": claims} if claims else {})


def run(project, scenarios, *args, before=""):
    project.write({"a.dyno.yaml": json.dumps({"scenarios": scenarios})})
    result = run_capped(project, "run", *args, before=before)
    result.assert_statuses_as_named()
    assert len(result.records) == len(scenarios) and result.gate["verdict"] == "failed"
    return result


def told(result, name):
    return json.dumps(result.job(name))


def test_each_misbehaviour_costs_one_trial(project):
    only = {"type": "artifact.changedOnly", "paths": ["f"]}
    slow = {"type": "transcript.matches", "pattern": "^(a|aa)+\\1$"}
    nested = "echo " + "$(echo " * 40 + ")" * 40
    said = {
        "harness_failed: yes": (agent, "yes", EXISTS, "printing more than 64 MiB"),
        "harness_failed: plain yes": (plain, "yes", EXISTS, "printing more than 64 MiB"),
        "passed: sparse": (plain, SPARSE, EXISTS, ""),
        "assertion_failed: sparse": (agent, SPARSE, CONTAINS, "unanswered"),
        "assertion_failed: fifo": (plain, "mkfifo f other", CONTAINS, ""),
        "assertion_failed: loop": (plain, "ln -s f g; ln -s g f; ln -s . here", CONTAINS, ""),
        "assertion_failed: deep": (plain, NEST, only, "could not be listed"),
        "harness_failed: no work": (agent, 'rm -rf "$DYNOBOX_WORKDIR"', EXISTS, "was removed"),
        "harness_failed: no folder": (agent, 'rm -rf "$DYNOBOX_TRIAL_DIR"', EXISTS, "was removed"),
        "assertion_failed: pattern": (plain, "printf %0200db 0 | tr 0 a", slow, "more than 2 s"),
        "assertion_failed: nesting": (
            agent,
            f"false && {nested}",
            {"type": "command.notCalled", "executable": "git"},
            "more than 32 levels",
        ),
        "passed: last": (plain, "touch f", EXISTS, ""),
    }
    scenarios = [make(name, command, claim) for name, (make, command, claim, _) in said.items()]
    result = run(project, scenarios, "--jobs", "2")
    for name, (*_, cause) in said.items():
        assert cause in told(result, name)
    assert "f: over the snapshot's size limit" in (
        (result.evidence("assertion_failed: sparse") / "left-out.txt").read_text()
    )
    assert disk.bytes_used(result.folder) < 100 << 20


@pytest.mark.full
def test_filling_the_work_directory_ends_that_trial_alone(project):
    # Bounded, so that a broken guard fails the test and spares the machine.
    flood = "for n in $(seq 100); do yes | head -c 8000000 >> f; sleep 0.05; done"
    done = project.base / "done"
    scenarios = [
        agent("harness_failed: flood", flood) | {"teardown": [f"touch '{done}'"]},
        plain("passed: beside it", f"until test -e '{done}'; do sleep 0.1; done"),
    ]
    before = "import dynobox.trial.disk as d; d.MAX_TRIAL_BYTES = 40 << 20"
    result = run(project, scenarios, "--jobs", "2", before=before)
    assert "ended for filling the disk" in told(result, "harness_failed: flood")


@pytest.mark.parametrize(
    ("start", "free", "used", "cause"),
    [
        (20_000, 3_000, 100, None),
        (20_000, 1_000, 100, None),  # a neighbour's doing
        (20_000, 1_000, 9_000, "filling the disk"),
        (20_000, 200, 100, "almost full"),
        (200, 150, 50, None),
        (200, 40, 160, "filling the disk"),
    ],
)
def test_who_is_ended_as_the_disk_runs_out(tmp_path, monkeypatch, start, free, used, cause):
    readings = iter((start << 20, free << 20))
    monkeypatch.setattr(disk, "free_bytes", lambda _: next(readings))
    monkeypatch.setattr(disk, "bytes_used", lambda _: used << 20)
    why = disk.DiskWatch(tmp_path).look()
    assert cause in why if cause else why is None


def test_past_the_limit_of_a_run_trials_keep_no_evidence_and_say_so(project):
    scenarios = [plain(f"assertion_failed: {n}", "yes | head -c 600000 > f; false") for n in range(4)]
    before = "import dynobox.trial.keep as k; k.MAX_RUN_BYTES = 1 << 20; k.bytes_used = size"
    # Apparent sizes, since some file systems compress.
    before = "size = lambda folder: sum(f.stat().st_size for f in folder.iterdir())\n" + before
    result = run(project, scenarios, "--jobs", "1", before=before)
    assert [bool(job["evidence"]) for job in result.records] == [True, True, False, False]
    assert len(os.listdir(result.folder / "evidence")) == 2
    assert all("the run has kept 1 MiB" in job["warnings"][0] for job in result.records[2:])


def test_a_write_refused_while_keeping_evidence_costs_only_that(project):
    scenarios = [
        plain("passed: snapshot", "for f in f g h; do yes | head -c 400000 > $f; done", EXISTS),
        plain("assertion_failed: record", "yes | head -c 900000; false"),
    ]
    # The kernel refuses a file past this size as it refuses one on a full disk.
    before = "resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))"
    result = run(project, scenarios, "--keep", "all", before=before)
    assert "its snapshot could not be kept" in told(result, "passed: snapshot")
    assert "its evidence could not be kept" in told(result, "assertion_failed: record")
    assert os.listdir(result.folder / "evidence") == [result.evidence("passed: snapshot").name]


def test_only_evidence_that_is_kept_is_written_and_its_snapshot_is_what_the_command_left(project):
    make = "mkdir .git; echo small > f; echo unheld > .git/g; yes | head -c 1100000; echo last"
    spoil = {"type": "verify.command", "command": "echo spoilt | tee f .git/g", "exitCode": 0}
    scenarios = [
        plain("passed: a", "mkdir .git; echo small > f", spoil),
        plain("assertion_failed: b", make, spoil, CONTAINS) | {"setup": ["echo one", "echo two"]},
    ]
    tell = "lambda event, args: event == 'open' and print(args[0], file=sys.stderr)"
    result = run(project, scenarios, "--jobs", "1", before=f"sys.addaudithook({tell})")
    logs = [Path(line) for line in result.stderr.splitlines() if Path(line).parent.name == "logs"]
    assert len({each.parent for each in logs}) == 2
    assert len({each.parent for each in logs if each.name != "trace.jsonl"}) == 1
    kept = result.evidence("assertion_failed: b")
    with tarfile.open(kept / "workdir.tar") as tar:
        assert [tar.extractfile(name).read() for name in ("f", ".git/g")] == [b"small\n", b"unheld\n"]
    assert (kept / "run.log").read_text().endswith("y\nlast\n\n[exit code 0]\n")
    assert (kept / "setup.log").read_text() == "".join(
        f"$ echo {word}\n{word}\n\n[exit code 0]\n" for word in ("one", "two")
    )
    assert "spoilt" in (kept / "verify.log").read_text()
    assert "+small" in (kept / "changes.diff").read_text()


def test_evidence_outlives_what_a_teardown_does_to_the_trials_folders(project):
    scenario = plain("assertion_failed: a", "echo made > f; echo said; false")
    scenario |= {"setup": ["echo ready"], "teardown": ["echo going", 'rm -r "$DYNOBOX_TRIAL_DIR"']}
    result = run(project, [scenario])
    kept = result.evidence("assertion_failed: a")
    for name, line in {"setup": "ready", "run": "said", "teardown": "going"}.items():
        assert line in (kept / f"{name}.log").read_text().splitlines()
    assert "+made" in (kept / "changes.diff").read_text()
    with tarfile.open(kept / "workdir.tar") as tar:
        assert tar.extractfile("f").read() == b"made\n"
    assert "logs/: the folder was removed" in (kept / "left-out.txt").read_text()


def test_a_long_playback_sends_each_result_but_repeats_only_the_latest(project):
    calls = [{"shell": f"printf 'out%s.%2000s' {n} ''"} for n in range(60)]
    script = [*calls[:30], {"say": "More?"}, *calls[30:], {"say": "Done."}]
    claims = [{"type": "model.saw", "text": f"out{n}."} for n in range(60)]
    claims.append({"type": "command.called", "executable": "printf", "times": {"min": 60, "max": 60}})
    scenario = agent("long", "") | {"script": script, "user": {"replies": ["Yes."]}, "assertions": claims}
    project.write({"a.dyno.yaml": json.dumps({"scenarios": [scenario]})})
    before = "import dynobox.instruments.model.server as s; s.MAX_BODY_BYTES = 60_000"
    assert [job["status"] for job in run_capped(project, "run", before=before).records] == ["passed"]
