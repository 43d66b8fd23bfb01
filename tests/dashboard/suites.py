"""A target `guard` that passes 2 of 3 over two folders and two tiers, and a target `notes` that passes."""

from click.testing import CliRunner

from dynobox.cli.main import cli

TOKEN = "a-token-for-the-tests"
SUITE = {
    "dynobox.yaml": "tiers: {one: {scenarios: [a, notes]}, two: {scenarios: [b]}}",
    "a/good.dyno.yaml": "{target: guard, scenarios: [{name: good, run: 'true', tags: [quick]}]}",
    "a/fine.dyno.yaml": "{target: guard, scenarios: [{name: fine, run: 'true'}]}",
    "b/bad.dyno.yaml": "{target: guard, scenarios: [{name: bad, run: 'false'}]}",
    "notes/x.dyno.yaml": "scenarios: [{name: note, run: 'true'}]",
}


def dynobox(*args, env=None):
    done = CliRunner().invoke(cli, [str(each) for each in args], env=env, catch_exceptions=False)
    assert done.exit_code in (0, 1), done.output
    return done
