"""The user as the one who is asked: for permission, and by the agent's questions."""

from dynobox.frozen import frozen

# Capabilities.
PERMISSIONS = "permissions"
APPROVES = "permissions.approves"
ANSWERS = "questions"


@frozen
class Asked:
    """How the user responds."""

    approves: bool = False
    answers: tuple[tuple[str, str], ...] = ()  # each key of `user.answers`, with its answer


@frozen
class Question:
    call: str  # the id of the tool call that asked it
    text: str
    header: str = ""  # the short title above it
    answer: str | None = None  # that the agent got
    key: str | None = None  # of `user.answers`, if that is where the answer came from
