"""A scenario's `project`, of which the work directory starts as a copy."""

from pathlib import Path

from dynobox.frozen import frozen


@frozen
class Project:
    source: Path  # the user's own folder
    left_out: tuple[Path, ...] = ()  # from that folder: what git ignores, and links that lead outside
    hook_files: tuple[Path, ...] = ()  # in the work directory; traced as a plugin's are
