"""The code that decides what the handlers of a scenario's mocks answer."""

import re
from collections.abc import Iterator
from pathlib import Path

from dynobox.assertions.base import flattened
from dynobox.suite.keys.cli_mocks import Handler
from dynobox.suite.keys.scenario import Scenario
from dynobox.suite.load import Suite

# A handler may reach its mock through a helper, and then its place is the helper's line.
_MORE_THAN_CLAIMS = re.compile(rb"=>|\bfunction\b|Mocks\b|[^\s\"'].*\bassertions\b")


def handlers_of(scenario: Scenario) -> Iterator[Handler]:
    yield from (mock.handler for mock in scenario.cli_mocks.values() if mock.handler)
    yield from (mock.handler for mock in scenario.host_mocks.values() if mock.handler)


def without_claims(file: str, suite: Suite) -> list[bytes]:
    """A handler may use anything in its file, but lines that hold only claims are free to change."""
    scenarios = [each for each in suite.scenarios if each.source.file == file]
    claims = {claim.source for each in scenarios for claim in flattened(each.assertions)}
    claims -= {handler.source for each in scenarios for handler in handlers_of(each)}
    free = {source.line for source in claims if source.file == file}
    lines = enumerate(Path(file).read_bytes().splitlines(), 1)
    kept = (line for number, line in lines if number not in free or _MORE_THAN_CLAIMS.search(line))
    return [line for line in kept if line.strip()]
