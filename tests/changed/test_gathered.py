import shutil

from tests.support import need

SDK = "import {defineDyno} from '@dynobox/sdk';"


def test_a_script_that_is_gone_affects_the_file_that_gathers_its_scenario(repo):
    need(shutil.which("node"), "Node is not installed")
    scenario = "{id: 'q', name: 'q', prompt: 'Go.', assertions: [{type: 'harness.finished'}]}"
    repo.commit(
        {
            "a/one.dyno.mjs": f"{SDK} export default defineDyno({{scenarios: [{scenario}]}});",
            "a/q.script.yaml": "- say: Hello.",
            "b/all.dyno.mjs": "export {default} from '../a/one.dyno.mjs';",
        }
    )
    (repo.path / "a/q.script.yaml").unlink()
    plan = repo.plan()
    assert not plan.changes.everything
    assert [each.unaffected for each in plan.trials] == [False, False]
