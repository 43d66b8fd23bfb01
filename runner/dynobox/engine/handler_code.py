"""The code that decides what the handlers of a scenario's mocks answer."""

from collections.abc import Iterator
from pathlib import Path

from dynobox.assertions.base import flattened
from dynobox.suite.keys.cli_mocks import Handler
from dynobox.suite.keys.scenario import Scenario
from dynobox.suite.load import Suite


def handlers_of(scenario: Scenario) -> Iterator[Handler]:
    yield from (mock.handler for mock in scenario.cli_mocks.values() if mock.handler)
    yield from (mock.handler for mock in scenario.host_mocks.values() if mock.handler)


def without_claims(file: str, suite: Suite) -> list[bytes]:
    """A handler may use anything in its file, but the lines on which claims start are free to change."""
    scenarios = [each for each in suite.scenarios if each.source.file == file]
    claims = {claim.source for each in scenarios for claim in flattened(each.assertions)}
    claims -= {handler.source for each in scenarios for handler in handlers_of(each)}
    free = {source.line for source in claims if source.file == file}
    lines = enumerate(Path(file).read_bytes().splitlines(), 1)
    return [line for number, line in lines if number not in free and line.strip()]
