"""A component's fields in a few lines, for a model that asks for them or gets one wrong."""

from functools import cache

from pie_contracts import JsonObject
from pie_contracts.bus.codec import to_json
from pie_contracts.bus.schema import schema_of
from pie_contracts.world.components import MAX_DATA_BYTES, SETTABLE

_NOT_SET = ("index", "grounded", "finished", "startedAt", "enabled")
_LIMITS = {"minimum": ">=", "exclusiveMinimum": ">", "maximum": "<=", "exclusiveMaximum": "<"}
_SAFETY_LIMIT = 1000
"""A limit as large as this is not worth a mention."""


@cache
def guide_to(name: str) -> str:
    if name == "data":
        return f"data: The game's own keys and JSON values, up to {MAX_DATA_BYTES // 1024} KiB. Other keys stay."
    kind = SETTABLE[name]
    fields = {field: rules for field, rules in schema_of(kind)["properties"].items() if field not in _NOT_SET}
    lead = f"The fields of {name}, besides `enabled`. {kind.__doc__ or ''}".strip()
    return "\n".join([lead, *(f"- {field}: {_field(rules)}" for field, rules in fields.items())])


def _field(rules: JsonObject) -> str:
    if "pattern" in rules:  # An edit takes more forms of a colour than the one that is stored.
        kind, rules = "a colour", rules | {"description": rules.get("description", "").partition("sRGB")[0]}
    elif "enum" in rules:
        kind = "|".join(rules["enum"])
    elif rules.get("type") == "array":
        kind = f"[{', '.join('xyz'[: rules['maxItems']])}]" if "maxItems" in rules else "a list"
    else:
        limits = (
            f"{sign} {rules[key]:g}"
            for key, sign in _LIMITS.items()
            if abs(rules.get(key, _SAFETY_LIMIT)) < _SAFETY_LIMIT
        )
        kind = " ".join([rules["type"], *limits])
    default = f", by default {to_json(rules['default'])}" if "default" in rules else ""
    return f"{kind}{default}. {rules.get('description', '')}".strip()
