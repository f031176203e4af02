"""The JSON Schema of a capability's arguments, in the plain form that every model provider accepts."""

from functools import lru_cache

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from pie_contracts.bus.schema_walk import RecursiveSchemaError, inline_references, resolve_reference
from pie_contracts.model import JsonObject


class _PlainSchemaGenerator(GenerateJsonSchema):
    """Generates a schema with no titles and no nullable optionals, and with its keys in their declared order."""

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


@lru_cache(maxsize=512)
def schema_of(model: type[BaseModel]) -> JsonObject:
    """References are written out in place, unless the model contains itself."""
    schema = model.model_json_schema(schema_generator=_PlainSchemaGenerator)
    try:
        schema = inline_references(schema)
    except RecursiveSchemaError:
        if "$ref" in schema:
            schema |= resolve_reference(schema, schema.pop("$ref"))
    schema.pop("description", None)  # The capability has its own.
    return schema
