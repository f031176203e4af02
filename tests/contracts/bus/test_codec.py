import msgpack
import pytest
from pydantic import Field

from pie_contracts import Arguments, PieError, Vector3
from pie_contracts.bus.codec import fingerprint, pack, parse_json, to_json, unpack, unpack_header
from pie_contracts.bus.limits import MAX_BODY_BYTES
from pie_contracts.bus.schema import schema_of


def test_bytes_are_binary_on_the_bus_and_standard_base64_in_json():
    assert unpack(pack({"b": b"\xff\xfe"})) == {"b": b"\xff\xfe"}
    assert to_json({"b": b"\xff\xfe"}) == '{"b":"//4="}'


@pytest.mark.parametrize(("value", "cause"), [(1 << 64, "64 bits"), ("\ud800", "surrogate"), (object(), "object")])
def test_what_msgpack_cannot_hold_is_refused_with_the_cause(value, cause):
    with pytest.raises(PieError, match=cause):
        pack({"value": value})


def test_an_oversize_body_is_refused_before_it_is_sent():
    with pytest.raises(PieError) as caught:
        pack(bytes(MAX_BODY_BYTES))
    assert caught.value.code == "TOO_LARGE"


def test_a_header_may_have_fields_that_we_do_not_know():
    assert unpack_header(msgpack.packb({"v": 1, "kind": "ping", "colour": "red"})).kind == "ping"


@pytest.mark.parametrize(
    "text", ["NaN", '"\\ud800"', "[" * 100_000, "{'a': 1}", '{"a": 1,}'], ids=lambda text: text[:9]
)
def test_json_is_strict_and_errors_give_the_place(text):
    with pytest.raises(ValueError, match="line 1 column"):
        parse_json(text)


def test_a_fingerprint_ignores_the_order_of_keys_and_nothing_else():
    assert fingerprint({"a": 1, "b": 2}) == fingerprint({"b": 2, "a": 1}) != fingerprint({"a": 2, "b": 1})


def test_a_schema_is_plain_enough_for_every_provider():
    class Inner(Arguments):
        title: str

    class Outer(Arguments):
        spawn_point: Vector3 | None = Field(default=None, description="Where.")
        inner: Inner

    assert schema_of(Outer) == {
        "type": "object",
        "additionalProperties": False,
        "required": ["inner"],
        "properties": {
            "spawnPoint": {
                "type": "array",
                "items": {"type": "number"},
                "minItems": 3,
                "maxItems": 3,
                "description": "Where.",
            },
            "inner": {
                "type": "object",
                "additionalProperties": False,
                "required": ["title"],
                "properties": {"title": {"type": "string"}},
            },
        },
    }


def test_a_model_that_contains_itself_is_still_an_object_at_the_top():
    class Node(Arguments):
        children: list["Node"] = []

    schema = schema_of(Node)
    assert schema["type"] == "object"
    assert schema["properties"]["children"]["items"] == {"$ref": "#/$defs/Node"}
    assert "Node" in schema["$defs"]
