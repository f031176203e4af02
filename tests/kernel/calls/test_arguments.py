import pytest
from pydantic import ValidationError

from pie_contracts import Arguments, Capability, PieError, Vector3
from pie_contracts.bus.schema import schema_of
from pie_contracts.errors import explain
from pie_contracts.world.components import Coordinates
from pie_kernel.core.events import EventLog
from pie_kernel.core.registry import Provider, Registry


class Point(Arguments):
    x: float
    y: float
    z: float


class Step(Arguments):
    scale: Vector3 | None = None


class Edit(Step):
    name: str | None = None
    active: bool = True
    limit: int = 20
    point: Point | None = None
    steps: list[Step] | None = None
    blob: bytes | None = None
    target: str | Coordinates = ""
    tags: list[str] | None = None
    layers: list[int] | None = None
    route: list[Vector3] | None = None
    points: list[Point] | None = None
    rows: list[list[int]] | None = None


def check(arguments):
    capability = Capability(name="edit", input_schema=schema_of(Edit))
    registry = Registry(EventLog(), Capability.model_copy)
    registry.declare(Provider("test"), [capability])
    return registry.entries["edit"].checked(arguments)


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ({"scale": "[2, 2, 3]"}, {"scale": [2, 2, 3]}),
        ({"scale": {"z": 3, "x": 2, "y": "2"}}, {"scale": [2, 2, 3]}),
        ({"scale": '{"x": 2, "y": 2, "z": 3}'}, {"scale": [2, 2, 3]}),
        ({"point": [1, 2, 3]}, {"point": {"x": 1, "y": 2, "z": 3}}),
        ({"active": "false", "limit": "5", "name": "123"}, {"active": False, "limit": 5, "name": "123"}),
        ({"active": "False", "name": "null"}, {"active": False, "name": "null"}),
        ({"steps": '[{"scale": "[1, 1, 1]"}]'}, {"steps": [{"scale": [1, 1, 1]}]}),
        ({"name": None, "limit": None}, {}),
        ({"blob": b"\xff", "limit": "1"}, {"blob": b"\xff", "limit": 1}),
        (None, {}),
        ({"tags": "Enemy", "layers": 3}, {"tags": ["Enemy"], "layers": [3]}),
        ({"tags": "5", "layers": "3"}, {"tags": ["5"], "layers": [3]}),
        ({"tags": '["a", "b"]'}, {"tags": ["a", "b"]}),
        ({"steps": {"scale": "[1, 1, 1]"}}, {"steps": [{"scale": [1, 1, 1]}]}),
        ({"route": [1, 2, 3]}, {"route": [[1, 2, 3]]}),
        ({"points": {"x": 1, "y": 2, "z": 3}}, {"points": [{"x": 1, "y": 2, "z": 3}]}),
    ],
)
def test_values_are_read_as_their_declared_type(given, meant):
    assert check(given) == meant


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"scale": [1, 2]}, "scale: .*3 items"),
        ({"scale": {"x": 1, "y": 2}}, "scale: "),
        ({"scale": [1, "tall", 3]}, r"scale\[1\]: .*number"),
        ({"scale": [1, float("nan"), 3]}, r"scale\[1\]"),
        ({"scale": [1, True, 3]}, r"scale\[1\]"),
        ({"limit": "5.5"}, "limit: .*integer"),
        ({"active": "maybe"}, "active: .*boolean"),
        ({"name": 5}, "name: .*string"),
        ({"scael": [1, 1, 1]}, 'no argument "scael". Did you mean "scale"'),
        ({"scael": None}, 'There is no argument "scael"'),
        ({"steps": [{}, {"size": 1}]}, r'steps\[1\]: there is no argument "size"'),
        ([], "object"),
        ({"scale": 2}, "scale: .*array"),
        ({"tags": '["a", "b"'}, "tags: .*array"),
        ({"tags": ""}, "tags: .*array"),
        ({"layers": "top"}, "layers: .*array"),
        ({"rows": [1, 2]}, r"rows\[0\]: .*array"),
        ({"target": 5}, "target: 5 is not a string or a list"),
        ({"target": []}, "target: .*3 items. It may also be a string"),
        ({"target": [1, "tall", 3]}, r"target\[1\]: .*number"),
    ],
)
def test_a_wrong_argument_is_named(given, cause):
    with pytest.raises(PieError, match=f"Wrong arguments for edit: .*{cause}"):
        check(given)


def test_a_fault_in_a_union_names_only_the_field():
    with pytest.raises(ValidationError) as caught:
        Edit(target=[1e300, 0, 0])
    said = explain(caught.value)
    assert said.startswith("target: ")
    assert "function" not in said
    assert "string" not in said


def test_an_error_does_not_repeat_a_huge_value():
    with pytest.raises(PieError) as caught:
        check({"limit": "x" * 100_000})
    assert len(caught.value.message) < 500
