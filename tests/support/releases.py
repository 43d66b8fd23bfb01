"""An agent CLI with a history, `acme`, on a local registry: real ones break too seldom, and are too large."""

import re
import shlex
from contextlib import contextmanager

from tests.support.npm import registry

EXTENSION = """
from dynobox.api import BaseHarness, Closing, Launch, NpmPackage, Reader

__all__ = ["Acme"]


class AcmeReader(Reader):
    def read(self, event):
        yield Closing()


class Acme(BaseHarness):
    id = executable = "acme"
    package = NpmPackage("acme", "1.0.0")
    counts_tokens = False
    apis = ("chat",)
    reader = AcmeReader

    def launch(self, task, wiring):
        return Launch(task.command, {"URL": wiring.model.urls["chat"] if wiring.model else ""})
"""
_PROGRAM = """#!/bin/sh
[ "$1" = --version ] && {{ echo {version}; exit; }}
{does}
[ -z "$URL" ] || curl -s -o /dev/null --noproxy '*' "$URL/chat/completions" \\
  -H 'content-type: application/json' \\
  -d '{{"model": "m", "messages": [{{"role": "user", "content": "p"}}],
       "tools": [{{"type": "function", "function": {{"name": "run", "parameters": {{"type": "object"}}}}}}]}}'
echo '{{"type": "end"}}'
"""


def program(version, does):
    return _PROGRAM.format(version=version, does=does)


@contextmanager
def published(folder, history):
    """`history` has each version's shell line, or None for one that does not start. Yields npm's settings."""
    releases = [
        (
            {"version": version, "bin": {"acme": "acme"}},
            {"acme": "#!/bin/sh\nexit 1\n" if does is None else program(version, does)},
        )
        for version, does in history.items()
    ]
    with registry(folder, {"acme": releases}) as address:
        yield {"npm_config_registry": address, "npm_config_update_notifier": "false"}


def with_acme(project, settings, scenarios, suite=""):
    project.env |= settings | {"DYNOBOX_CACHE_DIR": str(project.base / "cache")}
    files = {"acme.py": EXTENSION, "dynobox.yaml": f"extensions: [acme.py]\n{suite}"}
    return project.write(files | {"a.dyno.yaml": scenarios})


def reruns(text):
    """The arguments of each rerun command in a report."""
    return [shlex.split(each) for each in re.findall(r"rerun: +dynobox (.*)", text)]
