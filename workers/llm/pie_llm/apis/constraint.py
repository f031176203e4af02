"""A request for a short answer that a program reads: at temperature 0, with no thinking, and held to a JSON Schema."""

from dataclasses import dataclass, field, replace

from pie_contracts import JsonObject
from pie_contracts.bus.codec import to_json
from pie_contracts.workers.llm import Complete
from pie_llm.endpoint import Endpoint

_THINKING_TOKENS = 4096  # For a model that cannot stop thinking, which shares the answer's limit.


@dataclass(frozen=True)
class Constraint:
    """What the answer is held to. A server that refuses schemas is only told of it, so the caller checks the answer."""

    max_tokens: int
    schema: JsonObject | None = None
    extra_body: JsonObject = field(default_factory=dict)
    """More fields for the request's body, such as llama.cpp's `grammar`."""


def constrained(request: Complete, endpoint: Endpoint, constraint: Constraint) -> tuple[Complete, Endpoint]:
    """The request and its endpoint, as the encoders are to see them."""
    schema, system = constraint.schema, request.system
    if schema and not endpoint.compat.supports_json_schema:
        schema, system = None, f"{system}\n\nAnswer with only JSON that fits this schema: {to_json(schema)}".lstrip()
    limit = constraint.max_tokens + (0 if endpoint.level("off") == "off" else _THINKING_TOKENS)
    endpoint = replace(endpoint, max_tokens=limit, temperature=0, answer_schema=schema)
    return request.model_copy(update={"system": system, "thinking_level": "off"}), endpoint
