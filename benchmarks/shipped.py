"""What `dynobox check` costs on a large plugin."""

import json
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from benchmarks.bare import bare_claude, scrubbed
from benchmarks.measure import DYNOBOX, Row, interleaved, timed
from dynobox.store.stream import read_results

VERBS = ("review", "migrate", "document", "profile", "debug")
TOPICS = ("queries", "schemas", "endpoints", "queues", "caches", "alerts", "jobs", "forms", "flags", "builds")
DESCRIPTION = (
    "Use when the user asks to {verb} {topic}, or when a change touches {topic} and needs a second look. "
    "Finds the files involved, follows the team's checklist for {topic}, and reports what was changed, "
    "what was left alone and why."
)
SECTION = """
## Step {number}

Before you {verb} the {topic} of part {number}, read the code that calls them and the tests that cover them.
Write down what they do today, so that a difference can be told from an accident.

- Keep each change small enough to undo by itself.
- Run the tests of that part, and quote the first failure in full.
- If the [checklist](references/checklist.md) and the code disagree, ask which one is right.

```sh
git grep -n "{topic}" -- "src/part{number}"
```
"""


def write_plugin(folder: Path) -> None:
    """Descriptions have about 230 characters, and bodies about 6,000."""
    about = {"name": "team", "description": "The team's ways of working", "version": "1.0.0"}
    market = {"name": "team-tools", "owner": {"name": "Team"}, "plugins": [{**about, "source": "./"}]}
    files = {
        ".claude-plugin/plugin.json": json.dumps(about),
        ".claude-plugin/marketplace.json": json.dumps(market),
    }
    for verb, topic in product(VERBS, TOPICS):
        name, description = f"{verb}-{topic}", DESCRIPTION.format(verb=verb, topic=topic)
        body = "".join(SECTION.format(number=number, verb=verb, topic=topic) for number in range(1, 13))
        files[f"skills/{name}/SKILL.md"] = f"---\nname: {name}\ndescription: {description}\n---\n{body}"
        files[f"skills/{name}/references/checklist.md"] = f"- Every one of the {topic} has an owner.\n"
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def check(folder: Path) -> Iterator[Row]:
    write_plugin(folder / "team")
    argv = [*DYNOBOX, "check", "team", "--harness", "claude-code", "--install", "--out", "out"]
    with bare_claude(folder) as launch:
        ours, theirs = interleaved(lambda: timed(argv, folder, scrubbed()), launch)
    results = read_results(folder / "out/results.ndjson")[0]
    judged = [x for each in results if not each.skip for x in each.claims if x.planned.type == "skill.works"]
    assert len(judged) == len(VERBS) * len(TOPICS)
    work = f"`check` of a plugin of {len(judged)} skills, from its marketplace, on Claude Code"
    result = f"{ours.wall / theirs.wall:.1f}× wall, {ours.cpu / theirs.cpu:.1f}× CPU"
    yield Row(work, str(ours), "one bare launch", str(theirs), result, "10× wall")
