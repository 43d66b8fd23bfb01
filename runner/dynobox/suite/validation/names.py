"""Checks the names of what files declare: harnesses, backends, services, MCP servers and endpoints."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches

from dynobox.assertions.registry import of_family
from dynobox.records.plan import OWN_MODEL, SCRIPTED
from dynobox.records.source import Problem, unknown_name
from dynobox.suite.keys.config import Config
from dynobox.suite.keys.http import host_problem, is_host_mock
from dynobox.suite.keys.mcp import clash
from dynobox.suite.keys.scenario import Scenario
from dynobox.suite.keys.script import all_steps
from dynobox.suite.keys.services import variables_of
from dynobox.suite.keys.setting import Setting
from dynobox.suite.reading.document import place
from dynobox.suite.reading.review import Review
from dynobox.suite.validation.slips import slip_of
from dynobox.suite.variables import REFERENCE, SERVICE_PREFIXES, expand
from dynobox.suite.vocabulary import Vocabulary
from dynobox.values import Located


def check_declared(config: Config, vocabulary: Vocabulary, review: Review) -> None:
    built_in, with_image = vocabulary.harnesses, vocabulary.with_image
    for name, harness in config.harnesses.items():
        if name in built_in:
            review.refuse(harness.source, f"'{name}' is built in; declare another name with 'like: {name}'")
        if harness.like and harness.like not in built_in:
            review.refuse(harness.source, unknown_name("harness", harness.like, built_in))
    for name, backend in config.backends.items():
        if bool(backend.image) != (name in with_image):
            why = (
                "needs an 'image'"
                if name in with_image
                else f"cannot have an 'image'; only {' and '.join(with_image)} do"
            )
            review.refuse(backend.source, f"the backend '{name}' {why}")
    for name in config.models.keys() & {SCRIPTED, OWN_MODEL}:
        review.refuse(config.models[name].source, f"the model name '{name}' is reserved")


def check_secret_names(config: Config, scenarios: Iterable[Setting], review: Review) -> None:
    """A listed name need not be in use here, but a misspelt one leaves the real variable in the open."""
    settings = (*scenarios, *config.settings)
    used = {name for each in settings for name in (*each.env, *each.vars, *each.pass_env, *each.requires.env)}
    for name in set(config.secrets) - used:
        if meant := slip_of(name, used - set(config.secrets)):
            review.warn(config.source, f"'secrets': {unknown_name('variable', name, [meant])}")


def check_services(scenarios: Collection[Setting], variants: Collection[Setting], review: Review) -> None:
    added = {name for variant in variants for name in variant.services}
    for scenario in scenarios:
        _check_services(scenario, added | set(scenario.services), review)
    everywhere = added | {name for scenario in scenarios for name in scenario.services}
    for variant in variants:
        _check_services(variant, everywhere, review)


def _check_services(setting: Setting, names: Collection[str], review: Review) -> None:
    for claim in of_family("service", setting.assertions):
        if claim.service not in names and not REFERENCE.search(claim.service):
            none = f"unknown service '{claim.service}': declare it under 'services'"
            review.refuse(claim.source, unknown_name("service", claim.service, names) if names else none)
    known = {variable for name in names for variable in variables_of(name)}
    for used in dict.fromkeys(REFERENCE.findall(repr(setting))):
        if used.startswith(SERVICE_PREFIXES) and used not in known and used not in setting.env:
            none = f"unknown variable '{used[:200]}': nothing is declared under 'services'"
            review.warn(setting.source, unknown_name("variable", used[:200], known) if known else none)


def check_mcp_names(config: Config | None, scenarios: Iterable[Scenario], review: Review) -> None:
    for scenario in scenarios:
        _check_mcp(scenario, config.settings if config else (), review)


def _check_mcp(scenario: Scenario, variants: Sequence[Setting], review: Review) -> None:
    mocks = scenario.mcp_mocks
    if not mocks:
        return
    if scenario.run:
        review.refuse(scenario.source, "a scenario with 'run' has no agent, and so no 'mcpMocks'")
    if problem := clash([*mocks, *scenario.mcp_servers]):
        review.refuse(scenario.source, problem)
    settings = (scenario, *variants)
    known = {*mocks, *(name for each in settings for name in each.mcp_servers)}
    may_install = scenario.project or any(x.setup or x.fixtures or x.args or x.plugins for x in settings)
    used = [(step.source, step.mcp.server, step.mcp.tool) for step in all_steps(scenario.script) if step.mcp]
    claimed = [(each.source, each.server, each.tool) for each in of_family("mcp", scenario.assertions)]
    for at, server, tool in (*claimed, *used):
        if "${" in server or (":" in server and any(each.plugins for each in settings)):
            continue
        if server in mocks:
            if tool is not None and "${" not in tool and tool not in mocks[server].tools:
                review.refuse(at, unknown_name("MCP tool", tool, mocks[server].tools))
        elif server not in known and (not may_install or get_close_matches(server, mocks, cutoff=0.75)):
            review.refuse(at, unknown_name("MCP server", server, known))


def unknown_endpoints(scenario: Located, file: Located, variables: Mapping[str, str]) -> Iterator[Problem]:
    """Reads the scenario as written, for the line of each name."""
    names = [*_keys(file.get("endpoints")), *_keys(scenario.get("endpoints"))]
    mocks = scenario.get("httpMocks")
    for name, mock in mocks.items() if isinstance(mocks, dict) else ():
        if why := _mock_problem(name, mock, names):
            yield Problem(place(mocks, name, scenario.source), why)
    used = (
        (expand(str(claim["endpoint"]), variables), place(claim, "endpoint", claim.source))
        for claim in _written_claims(scenario.get("assertions"))
    )
    for name, at in used:
        if name not in names:
            yield Problem(at, unknown_name("endpoint", name, set(names)))


def _mock_problem(name: str, mock: object, endpoints: Collection[str]) -> str | None:
    if not is_host_mock(mock):
        hint = "; the mock of a host needs 'response' or 'handler'" if "." in name else ""
        return None if name in endpoints else unknown_name("endpoint", name, set(endpoints)) + hint
    if name in endpoints and "." not in name:
        return f"'{name}' is an endpoint, not a host; its mock takes 'status', 'headers' and 'body'"
    return host_problem(name)


def check_variant_endpoints(config: Config, scenarios: Iterable[Scenario], review: Review) -> None:
    """A variant's assertions may name an endpoint of any scenario."""
    names = {name for scenario in scenarios for name in scenario.endpoints}
    for claim in of_family("http", (each for setting in config.settings for each in setting.assertions)):
        if claim.endpoint not in names and not REFERENCE.search(claim.endpoint):
            review.refuse(claim.source, unknown_name("endpoint", claim.endpoint, names))


def _keys(node: object) -> list[str]:
    return list(node) if isinstance(node, dict) else []


def _written_claims(items: object) -> Iterator[Located]:
    for item in items if isinstance(items, list) else ():
        if isinstance(item, Located):
            yield from _written_claims(item.get("steps"))
            if str(item.get("type", item.get("kind"))).startswith("http.") and "endpoint" in item:
                yield item
