"""The first pages that a newcomer reads are played as written, on a real CLI."""

import shutil

import pytest

from tests.docs.pages import WALKTHROUGHS
from tests.docs.reader import Reader, fits
from tests.support import need

PAGE = """
Save this as `notes/a.txt`:

```text
one
```

Edit `notes/a.txt`:

```diff
-one
+two
```

```console
$ cd notes
$ cat a.txt; false
two
$ echo $?
1
```
"""


@pytest.mark.parametrize("page", WALKTHROUGHS, ids=lambda page: page.stem)
def test_a_reader_sees_what_the_page_shows(page, project, agent_clis):
    need(page.stem != "sandbox" or shutil.which("bwrap"), "bubblewrap is not installed")
    reader = Reader(project)
    reader.follow(page)
    assert set(reader.exit_codes) == {0, 1}, "each page shows a pass and a failure"


@pytest.mark.quick
@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("\ntwo\n", "\nthree\n", "not the page's output"),
        ("\ntwo\n", "\n", "not the page's output"),
        ("\n1\n", "\n2\n", "not the page's exit code"),
        ("$ echo $?\n1\n", "", "not the page's exit code"),
        ("-one", "-once", "does not have these lines"),
        ("$ cd notes", "cd notes", "output with no command"),
    ],
)
def test_a_wrong_page_fails(right, wrong, complaint, project):
    reader, page = Reader(project), project.base / "page.md"
    page.write_text(PAGE, encoding="utf-8")
    reader.follow(page)
    reader.folder = project.path
    page.write_text(PAGE.replace(right, wrong), encoding="utf-8")
    with pytest.raises(AssertionError, match=complaint):
        reader.follow(page)


@pytest.mark.parametrize(
    ("quoted", "same"),
    [
        ("✓ a  1m 2s\n2 passed\nruns/20260101-120000-ab12\n", True),
        ("…\n2 passed\n…\n", True),
        ("✓ …\n…\n", True),
        ("✓ …\n", False),
        ("…\n3 passed\n…\n", False),
        ("…\n2 passed\n", False),
        ("…\n2 passed\n✓ a 1s\n…\n", False),
    ],
)
def test_only_times_names_and_marked_gaps_may_differ(quoted, same):
    assert fits(quoted, "✓ a   0.4s\n2 passed\nruns/20270203-010203-00ff\n") is same
