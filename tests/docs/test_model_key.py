"""The required-check guide's way to pass a model's key, followed as written."""

import json
import re

import yaml

from tests.docs.pages import loose_blocks
from tests.support.project import REPO
from tests.support.provider import KEY, Model, posing

SHOWN = [block.text for block in loose_blocks() if "required-check" in block.place]
(SUITE,) = [text for text in SHOWN if "haiku" in text]
(STEP,) = [yaml.safe_load(text)[0] for text in SHOWN if "secrets." in text]
SCENARIO = {
    "name": "a",
    "prompt": "Go.",
    "script": [{"say": "Done."}],
    "env": {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
    "assertions": [{"type": "finalMessage.contains", "text": "Done."}],
}


def run(project, event, key, *args):
    project.write({"dynobox.yaml": SUITE, "a.dyno.yaml": json.dumps({"scenarios": [SCENARIO]})})
    with posing({"m": Model([{"say": "Done."}])}) as provider:
        urls = dict.fromkeys(("ANTHROPIC_BASE_URL", "HTTPS_PROXY", "HTTP_PROXY"), provider.url)
        env = {"CI": "true", **urls, **dict.fromkeys(STEP["env"], key)}
        return project.run("run", "--event", event, *args, env=env)


def test_the_key_on_the_step_is_all_that_a_live_trial_needs(project, agent_clis):
    result = run(project, "push", KEY, "--tier", "live", "--model", "m")
    assert result.job("a")["status"] == "passed", result.output


def test_a_forks_pull_request_passes_without_the_key(project):
    result = run(project, "pull_request", "", "--harness", "playback")
    verdicts = {name: tier["verdict"] for name, tier in result.gate["tiers"].items()}
    assert (result.code, verdicts) == (0, {"scripted": "passed", "live": "not-run"}), result.output


def test_the_workflow_from_init_shows_the_same_place():
    written = (REPO / "runner/dynobox/cli/templates/workflow.yml").read_text(encoding="utf-8")
    jobs = yaml.safe_load(re.sub(r"# (env:|  \w+_KEY:)", r"\1", written))["jobs"]
    given = {name: step["env"] for name, job in jobs.items() for step in job["steps"] if "env" in step}
    assert given == {STEP["with"]["command"]: STEP["env"]}
