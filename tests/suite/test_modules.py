import shutil

import pytest

from dynobox.suite.fingerprint import fingerprint
from dynobox.suite.node import process
from tests.support import need

ONE = "export default {scenarios: [{name: 'fine', run: 'true'}]};"


@pytest.fixture(autouse=True)
def node():
    need(shutil.which("node"), "Node is not installed")


def test_each_broken_file_names_its_line_and_cause_and_stops_no_other(suite_of):
    scenario = "export default {scenarios: [{name: 'a', prompt: 'p',\n%s}]};"
    cases = {
        "throws.dyno.mjs": ("\n\nthrow new Error('boom');", 3, "Error: boom"),
        "syntax.dyno.js": ("\nlet a = ;", 2, "SyntaxError"),
        "types.dyno.ts": ("\n\nlet a: = 1;", 3, "Unexpected token"),
        "enum.dyno.ts": ("enum A {\nb,\n\n\nc}\n\nthrow new Error('late');", 7, "late"),
        "none.dyno.mjs": ("export const a = 1;", 1, "no default export"),
        "exits.dyno.mjs": ("process.exit(3);", 1, "exit code 3"),
        "import.dyno.mjs": ("\nimport './gone.js';", 2, "cannot find the module './gone.js'"),
        "name.dyno.mjs": ("\nimport {tools} from '@dynobox/sdk';", 2, "'tools'"),
        "ir.dyno.mjs": ("\nimport {irSchema} from '@dynobox/sdk/ir';", 2, "the npm tool's own machinery"),
        "inner.dyno.mjs": ("import {f} from './lib.mjs';\nf();", 2, "inside (at lib.mjs:1)"),
        "key.dyno.mjs": (scenario % "\npromt: 'x'", 3, "did you mean 'prompt'"),
        "regexp.dyno.mjs": (scenario % "setup: [/x/]", 2, "'setup' takes no RegExp"),
        "function.dyno.mjs": (scenario % "setup: () => 1", 2, "holds a function"),
    }
    files = {name: text.encode() for name, (text, _, _) in cases.items()}
    files["lib.mjs"] = "export function f() { throw new Error('inside'); }"
    suite = suite_of(files | {"prints.dyno.mjs": f"console.log('hello');{ONE}"})
    found = {each.source.file.rpartition("/")[2]: each for each in suite.problems}
    assert found.keys() == cases.keys()
    for name, (_, line, cause) in cases.items():
        assert (found[name].source.line, cause in found[name].message) == (line, True), found[name]
    assert [each.name for each in suite.scenarios] == ["fine"]
    assert "prints to stdout, which is dropped: 'hello'" in suite.warnings[0].message


def test_a_file_that_hangs_is_ended(suite_of, monkeypatch):
    monkeypatch.setattr(process, "SECONDS", 0.5)
    (problem,) = suite_of({"a.dyno.mjs": "for (;;);"}).problems
    assert "did not finish loading within 0.5 s" in problem.message


def test_a_missing_node_or_stripper_is_named(suite_of, monkeypatch, tmp_path):
    node = shutil.which("node")
    monkeypatch.setenv("DYNOBOX_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "need Node 20.6" in suite_of({"a.dyno.ts": f"enum A {{b}}\n{ONE}"}).problems[0].message
    (tmp_path / "node").symlink_to(node)
    assert "amaro@1.1.4 could not be fetched" in suite_of({}).problems[0].message


def test_imports_count_in_the_fingerprint_and_see_no_token(suite_of, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "the-token")
    monkeypatch.setenv("COLOUR", "red")
    files = {
        "a.dyno.mjs": """
            import {name} from './name';
            import data from './data.json';
            import old from './old.js';
            export default {scenarios: [{name: [name, data.a, old.b, () => ({c: [1]})].join(), run: 'true'}]};
        """,
        "name.js": "export const name = process.env.COLOUR + process.env.GITHUB_TOKEN;",
        "data.json": '{"a": 1}',
        "old.js": "module.exports = {b: 2};",
    }
    suite = suite_of(files)
    assert [each.name for each in suite.scenarios] == ["redundefined,1,2,() => ({c: [1]})"], suite.problems
    before = fingerprint(suite)
    assert fingerprint(suite_of({"name.js": files["name.js"] + "\n"})) != before


def test_the_sdks_lists_are_those_of_the_npm_tool(suite_of):
    text = """
        import {HARNESS_IDS, HTTP_METHODS, PERMISSION_MODES} from '@dynobox/sdk';
        const name = [HARNESS_IDS.length, HARNESS_IDS[0], HTTP_METHODS[0], ...PERMISSION_MODES].join(' ');
        export default {scenarios: [{name, run: 'true'}]};
    """
    (scenario,) = suite_of({"a.dyno.mjs": text}).scenarios
    assert scenario.name == "6 claude-code GET default dangerous"


def test_a_gathered_scenario_keeps_its_paths_and_takes_the_file_keys_of_its_new_file(suite_of):
    def module(imports, keys):
        return f"import {{defineDyno}} from '@dynobox/sdk';{imports}\nexport default defineDyno({{{keys}}});"

    own = "{name: 'default', run: 'true'}, {name: 'named', run: 'true', fixtures: 'data'}"
    files = {
        "a b/one.dyno.mjs": module("", f"setup: ['inner'], inputs: 'data/*', scenarios: [{own}]"),
        "a b/fixtures/x": "x",
        "a b/data/x": "x",
        "between/two.mjs": module("import one from '../a b/one.dyno.mjs';", "scenarios: one.scenarios"),
        "between/fixtures/x": "x",
        "all.dyno.mjs": module(
            "import two from './between/two.mjs';",
            "setup: ['outer'],"
            "scenarios: [...two.scenarios, {...two.scenarios[0], name: 'off', fixtures: []},"
            "{...two.scenarios[0], name: 'more', fixtures: [two.scenarios[0].fixtures, 'between']}]",
        ),
    }
    suite = suite_of(files, "all.dyno.mjs")
    beside = str(suite.root.resolve() / "a b/fixtures")
    assert {each.name: (each.fixtures, each.setup) for each in suite.scenarios} == {
        "default": ((beside,), ("outer",)),
        "more": ((beside, "between"), ("outer",)),
        "named": (("a b/data",), ("outer",)),
        "off": ((), ("outer",)),
    }, suite.problems
    assert {each.inputs for each in suite.scenarios} == {("a b/data/*",)}
