"""Keeps one marked comment on the pull request up to date."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from dynobox.report.github import UNREADABLE, Busy, Forbidden, GitHub, Refused, patiently

LIMIT = 65_536
MAX_PAGES = 100
CUT = "\n\nThe rest does not fit in a comment. It is in the job's summary.\n"
_FENCE = re.compile(r"( *)(`{3,}(?!.*`)|~{3,})(.*)")


def post_comment(markdown: str, *, marker: str, env: Mapping[str, str]) -> str | None:
    """Gives a notice to print when it could not. A comment is never worth failing a job for."""
    try:
        number, api = _pull_request(env), GitHub.of(env)
        heading = f"<!-- dynobox:{quote(marker, safe='')} -->"
        body = fit(f"{heading}\n\n{markdown}")
        patiently(lambda: _deliver(api, number, heading, body))
    except Forbidden:
        why = "the token lacks `pull-requests: write`, as it always does on a fork's pull request"
        return f"No comment was posted: {why}."
    except (Refused, Busy) as error:
        return f"No comment was posted: {error}."
    except UNREADABLE:
        return "No comment was posted: GitHub's answer could not be read."
    return None


def fit(markdown: str) -> str:
    """Cuts to the limit, and closes the code fence and the <details> that the cut would leave open."""
    if _size(markdown) <= LIMIT:
        return markdown
    kept, ending, room = [], "", LIMIT - len(CUT)
    fence, depth = "", 0
    for line in markdown.split("\n"):
        found = _FENCE.fullmatch(line)
        if not fence and found:
            fence = found[1] + found[2]
        elif not fence:
            depth = max(0, depth + line.count("<details") - line.count("</details>"))
        elif found and _closes(found, fence):
            fence = ""
        closing = (f"\n{fence}" if fence else "") + "\n\n</details>" * depth
        room -= _size(line) + 1
        if room < len(closing):
            break
        kept.append(line)
        ending = closing
    return "\n".join(kept) + ending + CUT


def _closes(line: re.Match[str], fence: str) -> bool:
    indent = fence.count(" ")
    return line[2].startswith(fence[indent:]) and not line[3].strip() and len(line[1]) < indent + 4


def _size(text: str) -> int:
    """In UTF-16 units, the larger of the two usual ways to count characters."""
    return len(text.encode("utf-16-le", "replace")) // 2


def _pull_request(env: Mapping[str, str]) -> int:
    try:
        event = json.loads(Path(env["GITHUB_EVENT_PATH"]).read_bytes())
    except (KeyError, OSError, ValueError):
        raise Refused("the event in GITHUB_EVENT_PATH cannot be read") from None
    match event:
        case {"pull_request": {"number": int(number)}}:
            return number
        case {"issue": {"number": int(number), "pull_request": _}}:
            return number
    raise Refused("this run is not for a pull request")


def _deliver(api: GitHub, number: int, heading: str, body: str) -> None:
    """Each attempt looks again, because a post that was answered with an error may have been stored."""
    issues = f"/repos/{api.repository}/issues"
    own = _find(api, f"{issues}/{number}/comments", heading)
    if own is None:
        api.call("POST", f"{issues}/{number}/comments", body)
    elif own["body"] != body:
        api.call("PATCH", f"{issues}/comments/{int(own['id'])}", body)


def _find(api: GitHub, comments: str, heading: str) -> Any:
    for page in range(1, MAX_PAGES + 1):
        response = api.call("GET", f"{comments}?per_page=100&page={page}")
        for comment in response.json():
            if (comment.get("body") or "").startswith(heading) and _is_ours(api, comment["user"] or {}):
                return comment
        if "next" not in response.links:
            return None
    raise Refused(f"the pull request has more than {MAX_PAGES} pages of comments")


def _is_ours(api: GitHub, author: Mapping[str, Any]) -> bool:
    try:
        return bool(api.call("GET", "/user").json()["login"] == author.get("login"))
    except Refused:  # a job's or an app's token is no user, and writes as a bot
        return author.get("type") == "Bot"
