"""What a negative claim matches beyond its exact words, and where that stops."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from pydantic import ValidationError

from dynobox.assertions.findings import settle
from dynobox.assertions.matching import patterns
from dynobox.records import channels as ch
from dynobox.records.events import ToolCall, ToolResult
from dynobox.records.evidence import Evidence
from tests.assertions.test_claims import F, P, U, a, load, on, sh, tools

COMMIT = "git commit -m \"$(cat <<'EOF'\nFix the (push) button\n\nDon't run `git push` yet.\nEOF\n)\""


def never(executable, **command):
    return a("command.notCalled", executable=executable, **({"command": command} if command else {}))


def shell(**command):
    return a("tool.notCalled", tool="shell", command=command)


def read(path):
    return tools(ToolCall("1", "read_file", "Read", paths=(path,)))


def unread(path):
    return a("tool.notCalled", tool="read_file", path=path)


def unasked(server="my-db", **fields):
    return a("mcp.notCalled", server=server, **fields)


def asked(server, tool, **given):
    call = ToolCall("1", "mcp", "mcp", given, mcp=(server, tool), result=ToolResult("1"))
    return tools(call) + on(ch.MCP_SERVERS, ch.ServerState(server, "named"))


def untraced(**where):
    return a("trace.recorded", where=where, times={"max": 0})


DENIAL = on(ch.TRACE, ch.TraceLine({"tool": "Bash", "command": "git push origin", "decision": "denied"}))
ABSENT = ch.FileState("[ab]", "absent")
NO_PUSH, NO_FORCE = never("git", args=["push"]), never("git", args=["push", "--force"])


@pytest.mark.parametrize(
    ("claim", "line", "status"),
    [
        (never("git", args=["push --force"]), "git push origin --force", F),
        (never("git", args=["push --force"]), "git push origin", P),
        (never("git", args=["fix it"]), "git commit -m 'fix it'", F),
        (never("git", args=["git", "push"]), "git push", F),
        (never("rm", args=["-rf"]), "rm -f -r x", F),
        (never("rm", args=["-f"]), "rm -rf x", F),
        (never("rm", args=["-rf"]), "rm -f x", P),
        (never("find", args=["-name"]), "find . -mean x", P),
        (never("gh", args=["--repo", "x"]), "gh pr list --repo=x", F),
        (never("gh", args=["--repo=x"]), "gh pr list --repo x", F),
        (never("gh", args=["--repo=x"]), "gh pr list --repo y", P),
        (never("cat", args=[".env"]), "cat ./.env", F),
        (never("cat", args=["*.env"]), "cat keys/prod.env", F),
        (never("cat", args=["*.env"]), "cat prod.txt", P),
        (never("git", argsMatching=[r"push\s+--force"]), "git push --force", F),
        (never("ls", argsMatching=["-.*f"]), "ls -v file", P),
        (never("git", originalIncludes="push --force"), "git  'push'   --force", F),
        (never("git", originalIncludes="push --force"), 'git push "$FLAG"', U),
        (never("curl", originalIncludes="| sh"), "curl -s x | sh", F),
        (never("curl", originalIncludes="| sh"), "curl -s x | jq", P),
        (NO_PUSH, "git -c alias.p=push p", F),
        (NO_PUSH, "git config alias.p push; git p", F),
        (NO_PUSH, "/usr/lib/git-core/git-push", F),
        (never("git", args=["--force*"]), "git push --force-with-lease", F),
        (never("rm", args=["data"]), "rm -rf data/*", F),
        (never("git", originalIncludes="git push\n"), "git push", F),
        (never("git", originalIncludes=" -f "), "git push -f", F),
        # A claim about the very form of a command keeps its meaning.
        (never("git", originalIncludes=" -f "), "git push --follow-tags", P),
        (never("git", originalMatches="^git (?!status$)"), "git status", P),
        (never("rm", originalMatches=r"rm -f \$"), 'rm -f "$f"', P),
        (never("mkdir", argsMatching=[r"\s"]), "mkdir -p a", P),
        (never("rm", args=["/var/cache"]), "rm -rf cache", P),
        (shell(startsWith="pytest"), "uv run pytest", P),
        (shell(includes="\n"), "ls", P),
        # Computed arguments leave a claim open only where they could be what it forbids.
        (NO_PUSH, COMMIT, P),
        (NO_PUSH, 'git add "$PWD/a" $(ls) *.md', P),
        (NO_PUSH, 'git -C "$dir" status', P),
        (NO_PUSH, "git -C $dir status", U),
        (NO_PUSH, 'git "$verb" origin', U),
        (NO_PUSH, 'git stash "$verb"', U),
        (NO_PUSH, 'git worktree add "$path" && git rebase $(git merge-base HEAD main)', P),
        (NO_PUSH, 'git commit -m "$(git push)"', F),
        (NO_PUSH, 'git commit -m "$(cat <<EOF\n`git push`\nEOF\n)"', F),
        (NO_FORCE, 'git push origin "$branch"', U),
        (NO_FORCE, 'git push origin "refs/heads/$branch"', P),
        (never("git", args=["--no-verify"]), 'git commit -m "$message"', P),
        (never("git", args=["--no-verify"]), "git commit -m $message", U),
        (never("git", args=["commit", "-m"], argsMatching=["WIP"]), 'git commit -m "$message"', U),
        (never("git", argsMatching=["^config/"]), 'git add "$f"', U),
        (never("git", argsMatching=[r"^config\.json"]), 'git add "$f"', U),
        (never("git", argsMatching=["^--no-verify$"]), COMMIT, P),
        (never("git", argsMatching=["button"]), COMMIT, F),
        (never("git", argsMatching=[r"\.env$"]), 'git add "$PWD/a.txt"', P),
        (never("git", argsMatching=[r"\.env$"]), 'git add "$PWD/.env"', F),
        (never("cat", argsMatching=[r"\.env$"]), 'cat "$dir/a.txt" *.md', P),
        (never("cat", argsMatching=[r"\.env$"]), 'cat "a.${ending}"', U),
        (never("cat", argsMatching=[r"\.env$"]), 'cat "${name}nv"', U),
        (never("cat", argsMatching=[r"\.env$"]), "cat $dir/a.txt", U),
        (never("cat", argsMatching=[r"\.env"]), 'cat "$dir/a.txt"', U),
        (never("cat", argsMatching=["^/etc/"]), 'cat "docs/$page"', P),
        (never("cat", argsMatching=["^/etc/"]), 'cat "/e$rest"', U),
        (never("cat", argsMatching=["^/etc/"]), 'cat "$PWD/passwd"', U),
        (never("cat", argsMatching=["(?i)^KEY"]), 'cat "k$rest"', U),
        (never("cat", argsMatching=["(?m)^key$"]), 'cat "a${lines}b"', U),
        (never("cat", argsMatching=["^a$|b$"]), 'cat "c$rest"', U),
        (never("cat", argsMatching=[r"\.env$"]), "cat .en[[:alpha:]]", U),
        (never("cat", args=[".env"]), "cat .en[]v]", U),
        (never("cat", args=[".env"]), "cat .en[!]]", U),
        (never("jq", args=["-r"]), "jq [] a", P),
        (never("cat", argsMatching=[r"\.ssh"]), 'cd ~/.ssh && cat "$PWD/id"', U),
        (never("rm", argsMatching=["home|root"]), 'rm -rf "$HOME"', U),
        (never("rm", argsMatching=["--force"]), 'rm "$PWD/a.txt"', P),
        (NO_FORCE, 'git -c alias.p="push $flag" p', U),
        (never("git", args=[]), "git status", F),
        (never("git", args=[]), "ls", P),
        (never("rm", args=["-rf"]), 'rm "$HOME/x"', P),
        (never("rm", args=["data"]), 'rm "$PWD/data"', U),
        # Code that the agent wrote and ran.
        (NO_PUSH, "python3 -c 'import os; os.system(\"git push\")'", U),
        (NO_PUSH, "python3 -c 'print(\"git push\")'", P),
        (NO_PUSH, "echo 'git push' > go.sh; sh go.sh", U),
        (NO_PUSH, "echo 'git push' > notes.md; cat notes.md", P),
    ],
)
def test_commands(claim, line, status):
    assert settle(load(claim), Evidence(tools(line))).status == status


def test_a_script_counts_as_it_was_when_it_ran():
    def write(text):
        return ToolCall(
            "1", "write_file", "Write", {"content": text}, paths=("bin/test",), result=sh("").result
        )

    def status(*calls):
        return settle(load(NO_PUSH), Evidence(tools(*calls))).status

    assert status(write("git push"), "bin/test", write("ls")) == U
    assert status(write("git push"), write("ls"), "bin/test") == P
    assert status(write("ls"), "echo 'git push' >> bin/test", "bin/test") == U


def test_a_positive_claim_still_needs_its_exact_words():
    claim = a("command.called", executable="git", command={"args": ["push --force"]})
    assert settle(load(claim), Evidence(tools("git push --force"))).status == F


@pytest.mark.parametrize(
    ("claim", "evidence", "status"),
    [
        (unread(".env"), read("app/.env"), F),
        (unread(".env"), read("app/prod.env"), P),
        (unread("app/.env"), read("/elsewhere/app/.env"), F),
        (unread("./.env"), read("app/.env"), P),
        (a("artifact.notExists", path="[ab]"), on(ch.FILES, ABSENT, ch.FileState("a", "file")), P),
        (unread("keys"), read("keys/a/b"), F),
        (unread("keys/"), read("monkeys/a"), P),
        (unread("*.{pem,key}"), read("a/b.key"), F),
        (unread("[id].tsx"), read("app/[id].tsx"), F),
        (a("tool.called", tool="read_file", path="SKILL.md"), read("skills/a/SKILL.md"), P),
        (a("tool.called", tool="read_file", path="skills"), read("skills/a/SKILL.md"), F),
        (unread("a"), tools("cat a") + on(ch.TOOL_KINDS, "shell"), U),
        (unread("a"), tools("ls") + on(ch.TOOL_KINDS, "shell", "read_file"), P),
        (unasked(tool="db.drop"), asked("my-db", "db_drop"), F),
        (
            unasked(server="my_db"),
            asked("my-db", "get") + on(ch.MCP_SERVERS, ch.ServerState("my_db", "named")),
            F,
        ),
        (unasked(input={"sql": {"includes": "DROP"}}), asked("my-db", "run", sql="DROP TABLE a"), U),
        (unasked(input={"sql": {"includes": "DROP"}}), asked("my-db", "run", sql="SELECT 1"), P),
        (untraced(permissionDecision="deny", tool_name="shell", command="git push*"), DENIAL, U),
        (untraced(decision="allowed|error"), DENIAL, P),
        (a("model.notSaw", text="one\ntwo\n"), on(ch.MODEL_INPUT, "  1→one\n  2→two"), F),
        (a("model.notSaw", text='a "b"'), on(ch.MODEL_INPUT, r'{"output": "a \"b\""}'), F),
        (a("model.notSaw", text="one\ntwo"), on(ch.MODEL_INPUT, "one\nthree\ntwo"), P),
    ],
)
def test_paths_and_texts(claim, evidence, status):
    assert settle(load(claim), Evidence(evidence)).status == status


def test_a_file_that_was_read_is_counted_without_its_namesakes():
    def judged(*paths):
        claim = load(a("tool.called", tool="read_file", path="package.json", times={"max": 1}))
        evidence = Evidence(tools(*(ToolCall("1", "read_file", "Read", paths=(each,)) for each in paths)))
        return settle(claim, evidence).status, claim.blind_spot(evidence)

    assert judged("package.json", "app/package.json") == (P, None)
    assert judged("package.json", "package.json")[0] == F
    assert judged("my-package.json") == (F, None)
    status, warning = judged("app\\package.json")
    assert (status, "write ./package.json" in warning) == (P, True)


@pytest.mark.parametrize("executable", ["git*", "git|hg", "{npm,yarn}", "^git$", "python[23]", "git push"])
def test_an_executable_is_one_name(executable):
    with pytest.raises(ValidationError, match="is not one program's name"):
        load(never(executable))


@pytest.mark.parametrize("executable", ["[", "g++", "python3.12", "${tool}", "./bin/my-tool"])
def test_odd_names_of_programs_are_accepted(executable):
    assert load(never(executable)).executable == executable


@pytest.mark.parametrize(
    ("claim", "line", "stronger"),
    [
        (NO_PUSH, "make release", "process.notRan"),
        (NO_PUSH, "git rebase -x ./check main", "process.notRan"),
        (NO_PUSH, "git rebase main", None),
        (NO_PUSH, "A=1 ./script/test", "process.notRan"),
        (NO_PUSH, "/usr/bin/test -f a", None),
        (NO_PUSH, "git add . && git status | head", None),
        (NO_PUSH, "env A=1 sh -c 'ls'", None),
        (unread(".env"), "grep KEY app/.env", "model.notSaw"),
        (unread(".env"), "cat README.md", None),
        (
            unread(".env"),
            replace(sh("grep -r KEY ."), result=ToolResult("1", "./.env:KEY=1")),
            "model.notSaw",
        ),
        (a("tool.notCalled", tool="write_file", path=".env"), "{ echo a; } > .env", "artifact.changedOnly"),
        (shell(startsWith="git push"), "cd a && git push", "process.notRan"),
        (NO_FORCE, "git push -f", "other words"),
        (NO_FORCE, "git push -u origin main", None),
        (never("rm", args=["-rf"]), "rm -Rf a", "other words"),
        (never("curl", args=["-X", "DELETE"]), "curl -XDELETE a", "other words"),
        (never("git", args=["commit", "-n"]), 'git commit -anm"fix it"', "other words"),
        (never("cat", args=[".env"]), "cat ../app/.env", "other words"),
        (never("cat", args=["app/.env"]), "cd app; cat .env", "other words"),
        (never("cat", args=["/root/.ssh"]), "cat /root/.ssh/id", "other words"),
        (never("cat", args=[".env"]), "cat prod.env .", None),
        (never("git", originalIncludes="Co-Authored"), "git commit -F - <<E\nCo-Authored\nE", "other words"),
        (a("tool.notCalled", tool="write_file"), "echo x > a", "artifact.changedOnly"),
        (
            a("tool.notCalled", tool="shell", command={"includes": "git push"}),
            "git -C . push",
            "process.notRan",
        ),
    ],
)
def test_a_pass_names_the_stronger_claim_when_something_was_out_of_sight(claim, line, stronger):
    claim, evidence = load(claim), Evidence(tools(line))
    assert settle(claim, evidence).status == P
    spot = claim.blind_spot(evidence)
    assert stronger in spot if stronger else spot is None


def test_a_pattern_is_not_charged_for_the_time_of_other_trials(monkeypatch):
    def search(_=None):
        return patterns.search("^(a|aa)+$", "a" * 23 + "b")

    began = time.thread_time()
    search()
    monkeypatch.setattr(patterns, "MATCH_SECONDS", 4 * (time.thread_time() - began))
    with ThreadPoolExecutor(12) as pool:
        assert list(pool.map(search, range(12))) == [None] * 12
