"""What a parsed command line is made of."""

from dynobox.frozen import frozen
from dynobox.shell.words import Word


@frozen
class Command:
    """One program that a line asks for."""

    executable: str
    """The base name, unquoted."""
    args: tuple[str, ...] = ()
    """Unquoted; an expansion stays as it was written."""
    text: str = ""
    certain_to_run: bool = False
    """It surely started if the line ran."""
    ran_if_line_succeeded: bool = False
    dynamic_args: bool = False
    """An argument holds an expansion, or xargs or find adds more."""
    gives_line_exit: bool = False
    """The line's exit code is this command's, unless it is one of `foreign_codes`."""
    foreign_codes: frozenset[int] = frozenset()
    """Codes that a wrapper or a failed redirection could have given instead."""
    succeeded_if_line_succeeded: bool = False
    may_repeat: bool = False
    """It is written once but may run many times, as in a loop or a function."""
    deferred: bool = False
    """It does not run where it is written: it is in a function or a trap."""
    words: tuple[Word, ...] = ()
    """What is known of each argument. Where xargs or find adds more, one word stands for those."""
    stdin: str = ""
    """Its heredoc or here-string."""
    read_through: bool = False
    """It is a wrapper or a shell, and the commands that it runs follow it in the line's list."""
    path: str = ""
    """The program as it was written, with its folder."""
    runs_script: bool = False
    """It is a shell, or `source`."""

    def exit_code(self, line_exit: int) -> int | None:
        """This command's own exit code, where the line's code proves it."""
        if line_exit == 0:
            return 0 if self.succeeded_if_line_succeeded else None
        return line_exit if self.gives_line_exit and line_exit not in self.foreign_codes else None


@frozen
class ParsedLine:
    """The commands of a line, in execution order."""

    commands: tuple[Command, ...]
    uncertain: str | None = None
    """Why commands may be missing."""
