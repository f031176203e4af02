"""One-verb forms of a tool, for models too small to fill in its full schema."""

from pie_contracts.model import JsonObject, Model


class Verb(Model):
    """The tool is called with `fixed` plus a value for each of `fields`."""

    name: str
    description: str
    fields: dict[str, JsonObject]
    fixed: JsonObject = {}
