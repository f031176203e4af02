"""Following a JSON Schema's references, and visiting the schemas inside it.

Only `inline_references` follows references by itself, so the others end on a recursive schema too.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any
from urllib.parse import unquote

from pie_contracts.model import JsonObject

_DEFINITIONS = ("$defs", "definitions")
_HOLD_NAMED_SCHEMAS = (*_DEFINITIONS, "dependentSchemas", "patternProperties", "properties")
_HOLD_DATA = ("const", "default", "enum", "examples")
"""Any other keyword may hold schemas, even an unknown one, since a reference can point into it."""


class RecursiveSchemaError(Exception):
    """A reference leads back into the schema that holds it."""


def definitions_of(schema: JsonObject) -> JsonObject:
    """The keywords that a part needs beside it, for its references to work without the rest of the schema."""
    return {keyword: schema[keyword] for keyword in _DEFINITIONS if keyword in schema}


def value_at(node: Any, path: Iterable[str | int]) -> Any:
    """None if the path leads nowhere."""
    try:
        for step in path:
            node = node[int(step) if isinstance(node, list) else step]
    except (LookupError, TypeError, ValueError):
        return None
    return node


def resolve_reference(root: JsonObject, reference: str) -> Any:
    """What a `$ref` points to, or None. One that is no JSON Pointer is taken to end in the name of a definition."""
    start, *steps = unquote(reference).split("/")
    if start != "#":
        return value_at(root, ("$defs", steps[-1] if steps else start))
    return value_at(root, (step.replace("~1", "/").replace("~0", "~") for step in steps))


def map_subschemas(schema: JsonObject, change: Callable[[JsonObject], Any], *, booleans: bool = True) -> JsonObject:
    """A copy, with `change` applied to each schema directly inside it.

    `true` and `false` are schemas too. They stay as they are, or without `booleans` are left out of lists and maps.
    """

    def changed(node: Any) -> Any:
        if isinstance(node, list):
            return [changed(each) for each in node if booleans or not isinstance(each, bool)]
        return change(node) if isinstance(node, dict) else node

    copy = dict(schema)
    for keyword, value in schema.items():
        if keyword in _HOLD_NAMED_SCHEMAS and isinstance(value, dict):
            copy[keyword] = {
                key: changed(each) for key, each in value.items() if booleans or not isinstance(each, bool)
            }
        elif keyword not in _HOLD_DATA:
            copy[keyword] = changed(value)
    return copy


def walk_schema(schema: JsonObject) -> Iterator[JsonObject]:
    """The schema and every schema inside it, its definitions included."""
    found = [schema]
    for each in found:
        yield each
        map_subschemas(each, found.append)


def inline_references(root: JsonObject) -> JsonObject:
    """The schema with each reference written out in place, and no definitions. Raises `RecursiveSchemaError`."""

    def inline(schema: JsonObject, within: tuple[str, ...]) -> JsonObject:
        # A discriminator maps to the definitions that are being removed, and says nothing that `oneOf` does not.
        own = {key: value for key, value in schema.items() if key not in (*_DEFINITIONS, "discriminator")}
        own = map_subschemas(own, lambda each: inline(each, within))
        if (reference := own.pop("$ref", None)) is None:
            return own
        if reference in within:
            raise RecursiveSchemaError(reference)
        return inline(resolve_reference(root, reference), (*within, reference)) | own

    return inline(root, ())
