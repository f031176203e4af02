"""The JSON Schema of a capability's arguments, in the plain form that every model provider accepts."""

from functools import lru_cache
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from pie_contracts.model import JsonObject


class _Plain(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        generated = super().model_schema(schema)
        generated.pop("title", None)
        return generated

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        inner = schema["schema"]
        if "default" in schema and schema["default"] is None:
            # `X | None = None` is just an optional X. The kernel drops a null that is given for one.
            return self.generate_inner(inner["schema"] if inner["type"] == "nullable" else inner)
        return super().default_schema(schema)

    def sort(self, value: JsonSchemaValue, parent_key: str | None = None) -> JsonSchemaValue:
        return value


class _RecursiveError(Exception):
    pass


def _inline(node: Any, definitions: JsonObject, within: tuple[str, ...]) -> Any:
    if isinstance(node, list):
        return [_inline(item, definitions, within) for item in node]
    if not isinstance(node, dict):
        return node
    # A discriminator maps to the definitions that are being removed, and says nothing that `oneOf` does not.
    skipped = ("$defs", "discriminator") if "oneOf" in node else ("$defs",)
    inlined = {key: _inline(value, definitions, within) for key, value in node.items() if key not in skipped}
    if isinstance(reference := inlined.get("$ref"), str):
        name = reference.rpartition("/")[2]
        if name in within:
            raise _RecursiveError
        del inlined["$ref"]
        return _inline(definitions[name], definitions, (*within, name)) | inlined
    return inlined


@lru_cache(maxsize=512)
def schema_of(model: type[BaseModel]) -> JsonObject:
    """References are written out in place, unless the model contains itself."""
    schema = model.model_json_schema(schema_generator=_Plain)
    try:
        schema = _inline(schema, schema.get("$defs", {}), ())
    except _RecursiveError:
        if "$ref" in schema:
            schema |= schema["$defs"][schema.pop("$ref").rpartition("/")[2]]
    schema.pop("description", None)  # The capability has its own.
    return schema
