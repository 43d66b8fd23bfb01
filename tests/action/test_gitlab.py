"""The pipeline from `init --ci gitlab`, run by gitlab-ci-local on this machine."""

import os
import shutil
import subprocess
from contextlib import chdir

import pytest
import yaml
from click.testing import CliRunner

from dynobox.cli import init
from tests.action.act import _own_network
from tests.packaging.checkout import call, commit_all, export, offline_env, user_env, write
from tests.support import need
from tests.support.project import CACHE

EMULATOR = "gitlab-ci-local@4.63.0"  # later ones need Node 22
NIGHTLY = """
  nightly:
    events: [schedule]
    scenarios: [nightly.dyno.yaml]
"""


def start(folder, *flags):
    with chdir(folder):
        done = CliRunner().invoke(init.command, ["--ci", "gitlab", *flags])
    assert done.exit_code == 0, done.output
    return done.output


def test_a_pipeline_that_exists_is_never_replaced(tmp_path):
    write(tmp_path, {".gitlab-ci.yml": "build: {script: make}\n"})
    said = start(tmp_path, "--force")
    assert "include: [{local: .gitlab/dynobox.yml}]" in said and "workflow: rules" in said
    assert (tmp_path / ".gitlab-ci.yml").read_text() == "build: {script: make}\n"
    assert (tmp_path / ".gitlab/dynobox.yml").exists()
    assert not (tmp_path / ".github").exists()


@pytest.mark.parametrize("ref", ["v1", "commit"])
def test_the_jobs_take_dynobox_from_a_tag_or_a_commit(tmp_path, ref):
    source = write(tmp_path / "dyno box", {"scripts/dynobox": "#!/bin/sh\necho pinned\n"})
    (source / "scripts/dynobox").chmod(0o755)
    call("git", "tag", "v1", cwd=commit_all(source))
    ref = call("git", "rev-parse", "HEAD", cwd=source).strip() if ref == "commit" else ref
    commit_all(write(source, {"scripts/dynobox": "#!/bin/sh\necho later\n"}))
    start(tmp_path)
    steps = yaml.safe_load((tmp_path / init.JOBS).read_text())[".dynobox"]["before_script"]
    script = "\n".join([*(each for each in steps if "apt-get" not in each), "dynobox"])
    env = {"DYNOBOX_REPOSITORY": source.as_uri(), "DYNOBOX_REF": ref, "TMPDIR": str(tmp_path)}
    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=os.environ | env, capture_output=True)
    assert done.stdout == b"pinned\n", done.stderr


@pytest.mark.full
def test_the_pipeline_runs_what_its_event_asks_for(tmp_path, agent_clis):
    need(shutil.which("rsync"), "gitlab-ci-local needs rsync")
    call("npm", "install", "--prefix", tmp_path / "emulator", EMULATOR)
    source = commit_all(export(tmp_path / "dynobox"))
    call("git", "tag", "v1", cwd=source)
    repository = write(tmp_path / "project", {"nightly.dyno.yaml": "scenarios: [{name: late, run: 'false'}]"})
    start(repository)
    suite = repository / "dynobox.yaml"
    text = suite.read_text().replace("  scripted:\n", "  scripted:\n    scenarios: [scenarios]\n")
    suite.write_text(f"{text}{NIGHTLY}ignore: [docs/**]\n")
    commit_all(repository)
    call("git", "remote", "add", "origin", "https://example.test/org/project.git", cwd=repository)
    base = call("git", "rev-parse", "HEAD", cwd=repository).strip()
    commit_all(write(repository, {"docs/a.md": "Words.\n"}))
    env = user_env(tmp_path / "home") | offline_env() | {"DYNOBOX_CACHE_DIR": str(CACHE)}

    def pipeline(event, **more):
        variables = {"DYNOBOX_REPOSITORY": source.as_uri(), "CI_PIPELINE_SOURCE": event, **more}
        for left in (".gitlab-ci-local", ".dynobox"):
            shutil.rmtree(repository / left, ignore_errors=True)
        done = subprocess.run(
            [
                *_own_network(),
                tmp_path / "emulator/node_modules/.bin/gitlab-ci-local",
                "--force-shell-executor",
                "--shell-isolation",
                *(f"--variable={name}={value}" for name, value in variables.items()),
            ],
            cwd=repository,
            env=env | {"TMPDIR": os.fspath(tmp_path), "DOCKER_HOST": f"unix://{tmp_path}/none.sock"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        report = repository / ".dynobox/report/junit.xml"
        assert report.exists(), done.stdout + done.stderr
        return done.returncode, "".join(
            x for x in done.stdout.splitlines(True) if x.startswith("dynobox-gate")
        )

    code, gate = pipeline("push")
    assert code == 0 and "scripted: passed" in gate and "1 passed" in gate, gate
    code, gate = pipeline("schedule")
    assert code == 1 and "nightly: failed" in gate, gate
    code, gate = pipeline("merge_request_event", CI_MERGE_REQUEST_DIFF_BASE_SHA=base)
    assert code == 0 and "unaffected" in gate and "1 passed" not in gate, gate
