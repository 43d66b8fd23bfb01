"""Which provider a live trial depends on, and what its outage means for this trial and the next."""

from contextlib import nullcontext, suppress
from dataclasses import replace
from urllib.parse import urlsplit

from dynobox.records.errors import ProviderDown
from dynobox.records.plan import OWN_MODEL, Cell
from dynobox.records.trouble import Outage, Trouble
from dynobox.suite.keys.scenario import Scenario
from dynobox.trial.context import run_secrets
from dynobox.trial.cooldown import Cooldown
from dynobox.trial.runtime import Runtime


class Provider:
    def __init__(self, cell: Cell, scenario: Scenario, runtime: Runtime) -> None:
        """`scenario` is with its variant."""
        harness, model = (
            runtime.harnesses[cell.harness or ""],
            runtime.suite.config.models.get(cell.model or ""),
        )
        name = (model and model.name) or cell.model or ""
        if model and model.base_url:
            urls: dict[str, str] = {str(api): url for api, url in model.base_url.items()}
            url = next((urls[api] for api in (*harness.apis, "any") if api in urls), "")
        else:
            gateways, own = list(map(harness.gateway_of, harness.keys_for(name))), dict(scenario.env)
            url = next(filter(None, (own.get(each) or runtime.env.get(each) for each in gateways)), "")
        host = _host(url)
        if name == OWN_MODEL:
            name = f"{cell.harness}'s default model"
        elif not host:
            name = f"{name} on {cell.harness}"
        self.name = (run_secrets(runtime) | scenario.secrets).text(f"{name} at {host}" if host else name)
        self.cooldown = cooldown_of(self.name, runtime)

    def require(self) -> None:
        if outage := self.cooldown.lasting:
            why = f"not started, since {self.name} kept failing: {outage.trouble}"
            raise ProviderDown(replace(outage, tries=0), why)

    def failed(self, trouble: Trouble, began: float) -> ProviderDown:
        outage = Outage(self.name, trouble.status, trouble.message, retry_after=trouble.retry_after)
        self.cooldown.failed(outage, began)
        what = "has a rate limit that could not be waited out" if trouble.limited else "kept failing"
        return ProviderDown(outage, f"{self.name} {what}: {trouble}")


def require_provider(cell: Cell, scenario: Scenario, runtime: Runtime) -> None:
    """Raises ProviderDown while an outage lasts."""
    if cell.live and cell.harness:
        Provider(cell, runtime.cell(scenario, cell).scenario, runtime).require()


def cooldown_of(provider: str, runtime: Runtime) -> Cooldown:
    return runtime.shared.get((Cooldown, provider), lambda: nullcontext(Cooldown()))


def _host(url: str) -> str:
    """With its port, and without the parts of a URL that may hold a key."""
    with suppress(ValueError):
        return urlsplit(url.strip()).netloc.rpartition("@")[2]
    return ""
