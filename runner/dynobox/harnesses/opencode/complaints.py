"""What OpenCode reports to its own plugins, as `faults.js` passes it on."""

from collections.abc import Iterator

from dynobox.harnesses.common.children import failed_server, lost_server
from dynobox.harnesses.common.lost_servers import lost_servers
from dynobox.harnesses.common.plugins.json_files import server_line
from dynobox.harnesses.common.plugins.modules import events_of
from dynobox.harnesses.opencode.plugins import LOOSE
from dynobox.harnesses.stream import table, text
from dynobox.records.aftermath import Aftermath, Heard
from dynobox.records.complaints import Complaint, Subject
from dynobox.records.events import Unreadable

_LOST = "MCP error -32000: Connection closed"
_SUBJECTS: tuple[Subject, ...] = ("skill", "agent", "command")


def complaints(left: Aftermath) -> Iterator[Heard]:
    states = [each["servers"] for each in events_of("dynobox.servers", left.lines) if "servers" in each]
    if not states:
        yield Unreadable("OpenCode did not tell the state of its MCP servers")
    work = left.task.dirs.work
    for file in (file for pattern in LOOSE for file in sorted(work.glob(pattern))):
        yield Unreadable(
            f"OpenCode does not say whether a hook in {file.relative_to(work)} crashed; "
            "install it with `plugins`, which traces its hooks"
        )
    for name, state in (pair for servers in states for pair in table(servers).items()):
        if table(state).get("status") == "failed":
            yield failed_server(left, name, text(state.get("error")), server_line(state))
    known = table(next(iter(states), None))
    for name in lost_servers(left, _LOST):
        yield lost_server(left, name, server_line(table(known.get(name))))
    for said in filter(None, (text(each.get("message")) for each in events_of("dynobox.fault", left.lines))):
        about = next((each for each in _SUBJECTS if each in said.split()[:4]), None)
        yield Complaint(about or "plugin", "", f"OpenCode: {said}")
