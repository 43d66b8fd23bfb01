"""Makes a trial's work directory a linked worktree, of a repository of its own or of its siblings'."""

from dynobox.logs import tail
from dynobox.records.errors import SetupFailed
from dynobox.trial.context import Context

_COMMIT = "git commit -q --allow-empty --no-verify -m 'Start of the trial'"
_NEW_REPOSITORY = f"""[ -e .git ] || git init -q
git add -A
{_COMMIT}
mkdir "$repository"
mv .git "$repository/"
git -C "$repository" reset -q --hard
"""
# The files stay where they are, so that those which git ignores (node_modules) are in the worktree too.
_LINK = """git -C "$repository" worktree add -q --no-checkout $options -b "$branch" "$private/work"
mv "$private/work/.git" .
git worktree repair 2>/dev/null
git reset -q
"""
_OWN_START = f"git add -A\ngit diff --cached --quiet || {_COMMIT}\n"


def make_worktree(trial: Context, branch: str = "trial") -> None:
    _run(trial, branch, _NEW_REPOSITORY + _LINK)


def add_worktree(trial: Context, branch: str) -> None:
    """To the repository that a sibling made. What differs from that one is committed on the branch."""
    _run(trial, branch, "rm -rf .git\n" + _LINK + _OWN_START)


def _run(trial: Context, branch: str, script: str) -> None:
    dirs = trial.dirs
    if (dirs.work / ".git").is_file():
        raise SetupFailed("workspace: worktree cannot start from a fixture whose .git points elsewhere")
    # From a container a sibling's worktree looks gone, and git would prune one that is not locked.
    given = (
        str((dirs.shared or dirs.root) / "repository"),
        str(dirs.private),
        "--lock" if dirs.shared else "",
    )
    script = f"set -e\nbranch=$1 repository=$2 private=$3 options=$4\n{script}"
    argv = (trial.site.shell(), "-c", script, "worktree", branch, *given)
    ran = trial.run_argv("(make the worktree)", argv, "setup.log", trial.env())
    if ran.exit_code != 0:
        raise SetupFailed(f"the worktree could not be made:\n{tail(ran.stderr)}")


def listed_worktrees(trial: Context) -> set[str]:
    """As git tells them in the work directory, which set-up may have cut loose."""
    argv = ("git", "worktree", "list", "--porcelain")
    lines = trial.run_argv(" ".join(argv), argv, "setup.log", trial.env()).stdout.split("\n")
    return {line.removeprefix("worktree ") for line in lines if line.startswith("worktree ")}
