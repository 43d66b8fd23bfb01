"""Ten times the claims or calls take about ten times the work, which is counted, never timed."""

import pytest
from pydantic import TypeAdapter

from dynobox import shell
from dynobox.assertions.findings import settle
from dynobox.assertions.matching import nearest
from dynobox.assertions.registry import AnyAssertion
from dynobox.records import channels as ch
from dynobox.records.events import ToolCall
from dynobox.records.evidence import Evidence, Recording

load = TypeAdapter(AnyAssertion).validate_python


def spy(monkeypatch, module, name):
    calls, real = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *args: calls.append(args) or real(*args))
    return calls


def missing(wanted, written):
    files = Recording(ch.FILES, tuple(ch.FileState(each, "absent") for each in wanted))
    changes = Recording(ch.CHANGES, tuple(ch.Change(each, "added") for each in written))
    return [{"type": "artifact.exists", "path": each} for each in wanted], Evidence([files, changes])


def unwritten(wanted, written):
    file = ch.FileState("f", "file", text="\n".join(written))
    claims = [{"type": "artifact.contains", "path": "f", "text": each} for each in wanted]
    return claims, Evidence([Recording(ch.FILES, (file,))])


@pytest.mark.parametrize("case", [missing, unwritten])
def test_the_search_for_near_misses_does_not_grow_with_the_candidates(monkeypatch, case):
    compared, work = spy(monkeypatch, nearest, "likeness"), []
    for count in (60, 600):
        claims, evidence = case(*([f"{x}-page-{n}.html" for n in range(count)] for x in "ab"))
        assert all("b-page-" in settle(load(each), evidence).nearest for each in claims)
        work.append(len(compared))
        compared.clear()
    assert work[1] <= 11 * work[0]


@pytest.mark.parametrize(
    "written",
    ["out/summary.text", "lib/out/summary.txt", "OUT/Summary.txt", "put/summary.tx", "out/sumary.txt"],
)
def test_a_near_miss_is_found_among_many_files(written):
    others = [f"{top}/part{n}.txt" for top in ("lib", "out", "put") for n in range(300)]
    [claim], evidence = missing(["out/summary.txt"], sorted([*others, written]))
    assert settle(load(claim), evidence).nearest == f'the agent wrote "{written}"'


class Walked(tuple):
    times = 0

    def __iter__(self):
        self.times += 1
        return super().__iter__()


def test_claims_on_files_do_not_each_go_through_all_of_them():
    claims, evidence = missing([f"a{n}" for n in range(50)], [f"b{n}" for n in range(50)])
    recordings = [Recording(each.channel, Walked(each.items)) for each in evidence]
    evidence = Evidence(recordings)
    assert {settle(load(each), evidence).status for each in claims} == {"failed"}
    assert max(each.items.times for each in recordings) <= 2


def test_a_line_is_parsed_once_however_many_lines_and_claims_there_are(monkeypatch):
    parsed, lines = spy(monkeypatch, shell, "parse"), [f"growth {n}" for n in range(300)]
    calls = tuple(ToolCall(line, "shell", "Bash", command=line) for line in lines)
    evidence = Evidence([Recording(ch.TOOLS, calls)])
    called = {"type": "command.called", "executable": "growth"}
    claims = [
        called,
        {"type": "command.notCalled", "executable": "git"},
        {"type": "tool.notCalled", "tool": "shell", "command": {"includes": "git push"}},
        {"type": "sequence.inOrder", "steps": [called, called]},
    ]
    for claim in map(load, claims):
        assert settle(claim, evidence).status == "passed"
        claim.blind_spot(evidence)
    assert [line for (line,) in parsed] == lines


def test_what_is_added_to_the_evidence_later_is_seen():
    claim = load({"type": "command.notCalled", "executable": "git"})
    evidence = Evidence([Recording(ch.TOOLS, ())])
    assert settle(claim, evidence).status == "passed"
    evidence.add(Recording(ch.TOOLS, (ToolCall("1", "shell", "Bash", command="git push"),)))
    assert settle(claim, evidence).status == "failed"
    evidence.take(ch.TOOLS)
    assert settle(claim, evidence).status == "unanswered"
