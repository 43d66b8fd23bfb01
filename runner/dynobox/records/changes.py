"""What `--changed` found: all that is needed to tell again which scenarios a change affects."""

from dataclasses import field
from decimal import Decimal

from dynobox.frozen import frozen
from dynobox.records.sparse import SPARSE

ScenarioKey = tuple[str, str, str]  # tier, file and id


@frozen
class Input:
    """Files whose change affects a scenario."""

    glob: str  # from the project's root
    role: str  # follows the path in a sentence, as in "is in its fixtures"
    # Whether it accounts for the path. If nothing does, any scenario might use that path unseen.
    claims: bool = field(default=True, metadata=SPARSE)
    own: bool = field(default=False, metadata=SPARSE)  # a skill or command that this launch of `check` proves
    staged: bool = field(default=False, metadata=SPARSE)  # copied without scenario and script files
    unless_ignored: bool = field(default=False, metadata=SPARSE)
    unless_owned: bool = field(default=False, metadata=SPARSE)


@frozen
class Uses:
    """The inputs of one scenario in one tier, over all its cells, so that a control runs with the rest."""

    scenario: ScenarioKey
    inputs: tuple[Input, ...]
    always: str = field(default="", metadata=SPARSE)  # why no list of changes can rule it out


@frozen
class Affected:
    scenario: ScenarioKey
    why: str


@frozen
class Saving:
    """The unaffected trials of one tier that would otherwise have run."""

    tier: str
    trials: int
    controls: int = 0  # of those
    timed: int = 0  # those that are in `ms`
    ms: int = 0
    usd: Decimal = Decimal(0)
    priced: bool = False  # `usd` covers every live one


@frozen
class Changes:
    ref: str  # as it was typed
    base: str = ""  # the commit that the working tree was compared with
    direct: bool = False  # that is `ref` itself, since a shallow checkout has no merge base
    unread: str = ""  # why the changes are not known
    paths: tuple[str, ...] = ()  # from the project's root. One that may stand for a folder ends in a slash
    ignore: tuple[str, ...] = ()
    shared: tuple[Input, ...] = ()  # of every scenario
    uses: tuple[Uses, ...] = ()  # also of scenarios that the command line left out
    # The rest is for reports. The gate works it out again.
    everything: str = ""  # why every scenario runs
    affected: tuple[Affected, ...] = ()  # otherwise, those of the plan that do
    saved: tuple[Saving, ...] = ()
