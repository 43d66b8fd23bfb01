"""A cache in $STANDIN_CACHE. Without that variable the service is down."""

import hashlib
import os
import shutil
import sys
from pathlib import Path

if not os.environ.get("STANDIN_CACHE"):
    sys.exit("the cache service is down")
key, paths = os.environ["KEY"], os.environ["PATHS"].splitlines()
if not paths or not 0 < len(key) <= 512 or "," in key:
    sys.exit(f"not a valid key and path: {key!r}, {paths}")
# An entry is found only under the paths it was saved from. RUNNER_TEMP is constant on GitHub, not under act.
version = hashlib.sha256(repr(paths).replace(os.environ["RUNNER_TEMP"], "").encode()).hexdigest()[:8]
# A run writes for its own ref alone, and reads that before its base branch's and the default branch's.
refs = [
    os.environ["GITHUB_REF"],
    f"refs/heads/{os.environ.get('GITHUB_BASE_REF') or 'main'}",
    "refs/heads/main",
]
scopes = [Path(os.environ["STANDIN_CACHE"], version, ref.replace("/", "%")) for ref in refs]
entries = scopes[0]


def link_or_copy(source, target):
    Path(target).unlink(missing_ok=True)
    try:
        os.link(source, target)
    except OSError:  # another file system
        shutil.copy2(source, target)


def copy(source, target):
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(source, target, symlinks=True, copy_function=link_or_copy)


if sys.argv[1] == "save":
    (entries / key).mkdir(parents=True)  # an entry cannot be replaced
    for number, path in enumerate(paths):
        copy(path, entries / key / str(number))
    (entries / key / "complete").touch()
else:
    prefixes = (key, *os.environ["PREFIXES"].splitlines())
    found = ([x for x in each.glob("*/complete") if x.parent.name.startswith(prefixes)] for each in scopes)
    if marks := next(filter(None, found), None):
        entry = max(marks, key=lambda mark: (mark.parent.name == key, mark.stat().st_mtime)).parent
        for number, path in enumerate(paths):
            copy(entry / str(number), path)
        print(f"Cache restored from key: {entry.name}")
        with open(os.environ["GITHUB_OUTPUT"], "a", encoding="utf-8") as outputs:
            outputs.write(f"hit={str(entry.name == key).lower()}\n")
