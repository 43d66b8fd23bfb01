"""summary.md, which is also GitHub's step summary."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import quote

from dynobox.records.results import Outcome
from dynobox.report import digest, outages
from dynobox.report.base import Reporter
from dynobox.report.explain import Kept
from dynobox.report.summary.markdown import escaped
from dynobox.report.summary.sections import sections, sign
from dynobox.report.upload import Upload
from dynobox.store.files import write_text, writing
from dynobox.store.folder import REPORT, SUMMARY
from dynobox.text import counted

LIMIT = 1024 * 1024  # GitHub discards a larger summary whole
_NOTE_ROOM = 200
_POINTER = f"For each trial in full, open {REPORT} in the run folder or its downloaded artifact."


class Summary(Reporter):
    def __init__(
        self, folder: Path, step_summary: Path | None = None, url: str | None = None, kept: Kept | None = None
    ) -> None:
        self._url = url
        self._folder = folder
        self._kept = kept or folder
        self._step_summary = step_summary

    def end(self, outcome: Outcome) -> None:
        text = summary(outcome, self._kept, url=self._url)
        write_text(self._folder / SUMMARY, text)
        if self._step_summary:
            with writing(self._step_summary), self._step_summary.open("ab") as file:
                used = file.tell()  # the limit holds for all that the step has written
                if used + len(text.encode()) + 1 >= LIMIT:
                    text = summary(outcome, self._kept, LIMIT - used - 2, self._url)
                if used + len(text.encode()) + 1 < LIMIT:
                    file.write((f"\n{text}" if used else text).encode())


def summary(outcome: Outcome, kept: Kept, limit: int = LIMIT, url: str | None = None) -> str:
    parts = [_headline(outcome)]
    filled = [section for section in sections(outcome, kept, url) if section.size]
    frames = sum(len((section.head + section.tail).encode()) + _NOTE_ROOM for section in filled)
    room = limit - len(parts[0].encode()) - frames
    reserve = max(room, 0) // 64  # for each later section, so that a flood of failures leaves room for skips
    for index, section in enumerate(filled, 1):
        blocks, used = _fitting(section.blocks, room - reserve * (len(filled) - index))
        room -= used
        parts += (section.head, *blocks)
        if left_out := section.size - len(blocks):
            parts.append(f"\n_{counted(left_out, section.noun)} left out for size; see the run folder._\n")
        parts.append(section.tail)
    return "".join(parts)


def _fitting(blocks: Iterable[str], room: int) -> tuple[list[str], int]:
    kept, used = [], 0
    for block in blocks:
        size = len(block.encode())
        if used + size > room:
            break
        kept.append(block)
        used += size
    return kept, used


def _headline(outcome: Outcome) -> str:
    name = f" ({escaped(outcome.plan.name)})" if outcome.plan.name else ""
    shard = f", shard {outcome.shard} of {outcome.plan.shards}" if outcome.shard else ""
    verdict = digest.verdict_words(outcome.verdict, outcome)
    lines = (
        f"## {sign(outcome.verdict, outcome)} dynobox{name}{shard}: {verdict}",
        f"> {digest.shard_notice(outcome)}" if outcome.shard else "",
        f"> **{escaped(outage)}**" if (outage := outages.headline(outcome)) else "",
        ". ".join(filter(None, (digest.totals(outcome), digest.own_cases(outcome)))),
        _POINTER if outcome.results else "",
    )
    return "\n\n".join(filter(None, lines)) + "\n"


def evidence_url(env: Mapping[str, str]) -> str | None:
    server, repository, run = (env.get(f"GITHUB_{name}") for name in ("SERVER_URL", "REPOSITORY", "RUN_ID"))
    url = env.get("DYNOBOX_EVIDENCE_URL")
    if not url and server and repository and run and Upload.declared(env) is not Upload.NONE:
        url = f"{server}/{repository}/actions/runs/{run}#artifacts"
    if not url or not url.startswith(("https://", "http://")):
        return None
    return quote(url, safe=":/?#&=%+@", errors="replace")
