"""The parts of the summary, in the order that a reviewer needs them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from dynobox.frozen import frozen
from dynobox.records.results import Outcome, TierVerdict, TrialResult
from dynobox.records.status import Verdict
from dynobox.report import changes, comparisons, digest, figures, leniency, matrix, things, verdicts
from dynobox.report.explain import Explanation, Failure, Kept, failures, located, place
from dynobox.report.standing import Standings, Tone
from dynobox.report.summary.markdown import SIGNS, escaped, fenced, in_html, row, table_head
from dynobox.report.summary.things import thing_head, thing_rows
from dynobox.report.upload import Upload
from dynobox.store.artifacts import run_artifact
from dynobox.text import clip, counted

_MAX_ROWS = 100
_MAX_COMPARISONS = 20
_OPEN_ROWS = 15
_OPEN_FAILURES = 3
_WHOLE_FAILURES = 10  # later ones are shortened, so that hundreds fit
_SHOWN_REASONS = 3
_VERDICTS = {Verdict.PASSED: "✅", Verdict.FAILED: "❌", Verdict.ADVISORY: "⚪", Verdict.NOT_RUN: "⏭️"}


@frozen
class Section:
    """Blocks are made only while there is room, and each is kept or left out whole."""

    noun: str
    size: int
    blocks: Iterable[str]
    head: str = "\n"
    tail: str = ""

    def titled(self, title: str) -> "Section":
        return replace(self, head=f"\n### {title}\n{self.head}")

    def folded(self, title: str) -> "Section":
        head = f"\n<details><summary><b>{title}</b></summary>\n{self.head}"
        return replace(self, head=head, tail="\n</details>\n")


def sign(verdict: Verdict, outcome: Outcome) -> str:
    return "⏳" if outcome.shard and verdict is Verdict.PASSED else _VERDICTS[verdict]


def sections(outcome: Outcome, kept: Kept, url: str | None) -> Iterator[Section]:
    plan = outcome.plan
    yield _list("gate reason", verdicts.reasons(outcome))
    problems = [f"{place(located(each.source, plan))}: {each.message}" for each in plan.problems]
    yield _list("problem", problems).titled("Load problems")
    ran = verdicts.tiers(outcome)
    yield _verdicts(ran, outcome)
    if left_out := verdicts.not_run(outcome):
        yield Section("line", 1, [f"{_VERDICTS[Verdict.NOT_RUN]} **not-run:** {escaped(left_out)}\n"])
    more = [f"{name}: {why}" for name, tier in ran.items() for why in tier.reasons[_SHOWN_REASONS:]]
    yield _list("gate reason", more).folded("More reasons")
    warned = [f"{text} ({where})" if where else text for text, where in leniency.warnings(outcome)]
    yield _list("warning", warned).titled(f"⚠️ {leniency.WARNINGS}")
    yield _list("cost", [f"Cost, {line}" for line in digest.costs(outcome)])
    yield _list("line", changes.of_outcome(outcome)).titled(changes.TITLE)
    yield from _against_controls(outcome)
    shipped = things.thing_table(outcome)
    short = shipped and (shipped if len(shipped.rows) <= _MAX_ROWS else things.folded(shipped, _MAX_ROWS))
    if shipped and short and len(short.rows) <= _MAX_ROWS:  # a longer one would bury the failures
        yield _things(short, shipped).titled(things.TITLE)
    tables = list(matrix.tables(outcome, _MAX_ROWS))
    yield Section("tier table", len(tables), map(_matrix, tables))
    red = failures(outcome)
    blocking, excused = [each for each in red if not each.excuse], [each for each in red if each.excuse]
    yield _failures(blocking, outcome, kept, url).titled("Failures")
    meant = all(leniency.as_intended(each.results[0]) for each in excused)
    title = f"{SIGNS['expected' if meant else 'warn']} Failures that do not block ({len(excused):,})"
    yield _failures(excused, outcome, kept, url).folded(title)
    whole = (*blocking[:_WHOLE_FAILURES], *excused[:_WHOLE_FAILURES])
    shown = [(each, _shortened(each.explained(plan, kept), 0)) for each in whole]
    for title, noun, notes in (
        ("Blame", "finding", digest.blame(outcome)),
        (leniency.KNOWN, "reason", leniency.known(outcome)),
        ("Flaky trials", "note", leniency.flaky(outcome)),
        ("Skipped", "skip reason", digest.skips(outcome)),
        ("Accepted", "reason", things.accepted(outcome)),
        ("Warnings", "warning", digest.warnings(outcome, shown)),
    ):
        lines = (f"- {escaped(text)}<br><sub>{escaped(where)}</sub>\n" for text, where in notes)
        section = Section(noun, len(notes), lines)
        long = len(notes) > 5 or title == "Warnings"
        yield section.folded(f"{title} ({len(notes):,})") if long else section.titled(title)
    if shipped and len(shipped.rows) > _MAX_ROWS:
        yield _things(shipped, shipped).folded(f"{things.TITLE}, thing by thing")
    yield _scores("Harness", figures.by_harness(outcome)).folded("Scores by harness")
    yield _scores("Variant", figures.by_variant(outcome)).folded("Scores by variant")
    yield _scores("Claim", figures.by_claim(outcome), scored=False).folded("Scores by claim, weakest first")
    conditions = [f"{name}: {value}" for name, value in figures.conditions(outcome)]
    yield _list("condition", conditions).folded("Conditions")


def _list(noun: str, lines: Sequence[str]) -> Section:
    return Section(noun, len(lines), (f"- {escaped(line)}\n" for line in lines))


def _things(table: things.ThingTable, whole: things.ThingTable) -> Section:
    return Section("row", len(table.rows), thing_rows(table), f"\n{whole.tally}.\n{thing_head(table)}")


def _against_controls(outcome: Outcome) -> Iterator[Section]:
    found = list(comparisons.with_controls(outcome))
    yield _list("comparison", [line for line, _ in found]).titled("Against the baseline")
    for line, each in found[:_MAX_COMPARISONS]:
        if each:
            rows = comparisons.rows(each)[1:]
            titles = ["Claim", "Baseline", "Variant"]
            titles += ("Difference", "The variant is") if comparisons.sampled(each) else ()
            blocks = (
                row(*(escaped(clip(x, 200)) for x in cells[: len(titles)])) for cells in rows[-_MAX_ROWS:]
            )
            head = table_head(*titles)
            yield Section("row", len(rows), blocks, head).folded(in_html(": ".join(line.split(": ")[:2])))


def _rate(found: figures.Figures) -> str:
    notes = "".join(f"<br><sub>{in_html(note)}</sub>" for note in (found.interval, found.power) if note)
    return in_html(found.rate or "–") + notes


def _verdicts(ran: dict[str, TierVerdict], outcome: Outcome) -> Section:
    results = digest.by_tier(outcome)
    titles = ["Tier", "In this shard" if outcome.shard else "Verdict", "Why"]
    if not (outcome.results and all(map(things.in_table, outcome.results))):
        titles += ("Pass rate", "Score")
    cells = (_verdict(name, tier, results[name], outcome) for name, tier in ran.items())
    return Section("tier", len(ran), (row(*each[: len(titles)]) for each in cells), table_head(*titles))


def _verdict(name: str, tier: TierVerdict, results: list[TrialResult], outcome: Outcome) -> list[str]:
    found = figures.gated(results)
    bullet = "• " if len(tier.reasons) > 1 else ""
    why = [bullet + escaped(clip(reason, 600)) for reason in tier.reasons[:_SHOWN_REASONS]]
    if more := len(tier.reasons) - len(why):
        why.append(f"and {counted(more, 'more reason')} below")
    if results:
        why.append(f"<sub>{digest.tally(results)}</sub>" if why else digest.tally(results))
    words = digest.verdict_words(tier.verdict, outcome).replace(" ", "&nbsp;")
    verdict = f"{sign(tier.verdict, outcome)}&nbsp;{words}"
    return [f"**{escaped(name)}**", verdict, "<br>".join(why), _rate(found), in_html(found.score or "–")]


def _matrix(table: matrix.Table) -> str:
    lines = [table_head("Scenario", *map(escaped, table.columns))]
    for name, marks in table.rows:
        lines.append(row(escaped(name), *(f"{SIGNS[m.tone]} {m.text}" if m else "" for m in marks)))
    if table.left_out:
        lines.append(f"\n_{table.left_out} left out; results.ndjson has them all._\n")
    red = any(mark and mark.tone == "bad" for _, marks in table.rows for mark in marks)
    state = " open" if red and len(table.rows) <= _OPEN_ROWS else ""
    return (
        f"<details{state}><summary><b>{in_html(table.title)}</b></summary>\n{''.join(lines)}\n</details>\n\n"
    )


def _failures(red: list[Failure], outcome: Outcome, kept: Kept, url: str | None) -> Section:
    standings = Standings(outcome)
    blocks = (
        _failure(at, x, standings.of(x.results[0]).tone, outcome, kept, url) for at, x in enumerate(red)
    )
    return Section("failure", len(red), blocks)


def _shortened(why: Explanation, index: int) -> Explanation:
    return why.shortened(20, 4000) if index < _WHOLE_FAILURES else why.shortened(3, 250)


def _failure(index: int, failure: Failure, tone: Tone, outcome: Outcome, kept: Kept, url: str | None) -> str:
    why = failure.explained(outcome.plan, kept)
    message = clip(why.message, 120)
    why = _shortened(why, index)
    where = _evidence(url, failure.results[0], outcome, kept) if failure.of_a_trial else ""
    if where:
        why = replace(why, next_steps=tuple(step for step in why.next_steps if step[0] != "evidence"))
    repeat = index > 0 and failure.results[0].iteration > 1
    state = " open" if index < _OPEN_FAILURES and not failure.excuse and not repeat else ""
    title = f"{SIGNS[tone]} <b>{in_html(why.cell)}</b>"
    title += f" and {counted(more, 'more cell')}" if (more := len(failure.cells) - 1) else ""
    title += failure.note and f" {in_html(failure.note)}"
    return (
        f"<details{state}><summary>{title}: {in_html(message)}</summary>\n\n"
        f"{fenced(why.body())}{where}\n</details>\n\n"
    )


def _evidence(url: str | None, result: TrialResult, outcome: Outcome, kept: Kept) -> str:
    if not url or not result.evidence:
        return ""
    if isinstance(kept, Upload):
        sharded = kept in (Upload.SHARD, Upload.GATE)
    else:  # a gate has no evidence of its own, which tells a plan of one shard from a run in one job
        sharded = bool(outcome.shard) or outcome.plan.shards > 1 or not (kept / result.evidence).is_dir()
    name = run_artifact(outcome.plan.name, "evidence", result.shard if sharded else None, str(result.ran_in))
    return f"\nEvidence: [{escaped(name)}]({url}), in {escaped(result.evidence)}\n"


def _scores(title: str, rows: list[figures.Row], *, scored: bool = True) -> Section:
    lines = (
        row(escaped(tier), escaped(clip(name, 200)), _rate(found), *[in_html(found.score)] * scored)
        for tier, name, found in rows[:_MAX_ROWS]
    )
    return Section("row", len(rows), lines, table_head("Tier", title, "Pass rate", *["Score"] * scored))
