"""What a harness has left when it has ended."""

from collections.abc import Sequence

from dynobox.frozen import frozen
from dynobox.records.channels import TraceLine
from dynobox.records.complaints import (
    Complaint,
    DroppedFile,
    FailedServer,
    HookRun,
    LostServer,
    ToollessServer,
)
from dynobox.records.events import Session, Unreadable
from dynobox.records.wiring import Task, Wiring

# The last says why there may have been more.
Heard = Complaint | HookRun | FailedServer | LostServer | ToollessServer | DroppedFile | Unreadable


@frozen
class Aftermath:
    task: Task  # its folders hold the CLI's own logs
    wiring: Wiring
    session: Session
    stderr: str = ""
    trace: Sequence[TraceLine] = ()
    ended_by_us: bool = False  # so whatever still ran then was killed, and did not crash
    lines: Sequence[str] = ()  # of its stream, in every turn
