"""Following a schema's references, and visiting the schemas inside it."""

import pytest

from pie_contracts.bus.schema_walk import (
    RecursiveSchemaError,
    inline_references,
    map_subschemas,
    resolve_reference,
    walk_schema,
)

TEXT = {"type": "string"}
ROOT = {"$defs": {"Name": TEXT, "a/b c~": TEXT}, "anyOf": [{}, TEXT]}
TREE = {"$ref": "#/$defs/Node", "$defs": {"Node": {"type": "array", "items": {"$ref": "#/$defs/Node"}}}}


@pytest.mark.parametrize(
    ("reference", "expected"),
    [
        ("#", ROOT),
        ("#/$defs/Name", TEXT),
        ("#/$defs/a~1b%20c~0", TEXT),
        ("#/anyOf/1", TEXT),
        ("Name", TEXT),
        ("#/anyOf/2", None),
        ("#/anyOf/first", None),
        ("#/$defs/Name/type/more", None),
        ("#anchor", None),
    ],
)
def test_a_reference_gives_what_it_points_to_or_none(reference, expected):
    assert resolve_reference(ROOT, reference) == expected


def test_a_default_is_data_but_a_property_named_default_is_a_schema():
    schema = {"default": {"a": 1}, "properties": {"default": TEXT}, "anyOf": [TEXT, True]}
    changed = {"default": {"a": 1}, "properties": {"default": "seen"}, "anyOf": ["seen", True]}
    assert map_subschemas(schema, lambda _: "seen") == changed


def test_boolean_schemas_can_be_left_out_of_lists_and_maps():
    schema = {"properties": {"a": True}, "anyOf": [TEXT, False], "additionalProperties": False}
    assert map_subschemas(schema, dict, booleans=False) == schema | {"properties": {}, "anyOf": [TEXT]}


def test_a_walk_visits_each_part_of_a_recursive_schema_once():
    assert list(walk_schema(TREE)) == [TREE, TREE["$defs"]["Node"], {"$ref": "#/$defs/Node"}]


def test_an_inlined_reference_keeps_the_keywords_beside_it():
    schema = {"items": {"$ref": "#/$defs/Name", "description": "Who."}, "$defs": {"Name": TEXT}}
    assert inline_references(schema) == {"items": TEXT | {"description": "Who."}}


def test_a_recursive_schema_cannot_be_inlined():
    with pytest.raises(RecursiveSchemaError):
        inline_references(TREE)
