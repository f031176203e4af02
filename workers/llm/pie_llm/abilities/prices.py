"""A child process that looks a model up in genai-prices. Its tables take 20 MiB, which the worker must not keep."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING

from pie_contracts import JsonObject, Model
from pie_contracts.agent.messages import Cost
from pie_host_process.jobs import serve
from pie_llm.abilities.facts import ModelFacts

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice

_KINDS = {"input": "input", "output": "output", "cacheRead": "cache_read", "cacheWrite": "cache_write"}


class Lookup(Model):
    """The child's job: a model, and the address that its provider is known by."""

    base_url: str
    id: str


def look_up(lookup: Lookup) -> ModelFacts:
    from genai_prices.data_snapshot import get_snapshot

    try:
        _, model = get_snapshot().find_provider_model(lookup.id.removeprefix("models/"), None, None, lookup.base_url)
    except LookupError:
        return ModelFacts()
    today = (datetime.now(UTC).replace(hour=hour) for hour in range(24))
    cost = max((_cost(model.get_prices(time)) for time in today), key=lambda each: each.input)  # Not an off-peak price.
    return ModelFacts(context_window=model.context_window, cost=cost)


def _cost(price: "ModelPrice") -> Cost:
    """With `tiers` in Pi's form, where a long prompt costs more."""
    rates = {name: getattr(price, f"{kind}_mtok", None) for name, kind in _KINDS.items()}

    def above(tokens: int) -> JsonObject:
        found: JsonObject = {}
        for name, rate in rates.items():
            reached = [tier.price for tier in getattr(rate, "tiers", ()) if tier.start <= tokens]
            each = reached[-1] if reached else getattr(rate, "base", rate)
            found[name] = float(each) if each is not None else 0 if name == "output" else found.get("input", 0)
        return found

    starts = sorted({tier.start for rate in rates.values() for tier in getattr(rate, "tiers", ())})
    tiers = [{"inputTokensAbove": start, **above(start)} for start in starts]
    return Cost.model_validate(above(0) | ({"tiers": tiers} if tiers else {}))


if __name__ == "__main__":
    serve(Lookup, look_up)
