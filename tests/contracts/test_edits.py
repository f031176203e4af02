import json
import re
from pathlib import Path

import pytest

from pie_contracts import PieError
from pie_contracts.world.components import SETTABLE
from pie_contracts.world.edits import normalized_arguments
from pie_contracts.world.engine_features import check_supported
from pie_contracts.world.placement import PLACING
from pie_contracts.world.scene import Edit

UPDATE = {"action": "update", "target": "Crate"}


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ({"color": "Light Blue"}, {"color": "#add8e6"}),
        ({"color": "rebeccapurple"}, {"color": "#663399"}),
        ({"color": {"r": 1, "g": 0, "b": 0, "a": 0.5}}, {"color": "#ff000080"}),
        ({"components": {"light": {"color": "#f80"}}}, {"components": {"light": {"color": "#ff8800"}}}),
        ({"components": {"text": {"offset": {"y": 2, "x": 1}}}}, {"components": {"text": {"offset": [1, 2]}}}),
        ({"components": {"light": {"innerAngle": "50"}}}, {"components": {"light": {"innerAngle": 50}}}),
        ({"tags": ["b", "a", "b"]}, {"tags": ["b", "a"]}),
        ({"parent": "/"}, {"parent": ""}),
        ({"remove": ["light.range"]}, {"remove": ["light.range"], "components": {"light": {"range": None}}}),
    ],
)
def test_an_engine_is_sent_one_spelling_alone_or_in_a_batch(given, sent):
    assert normalized_arguments(UPDATE | given) == UPDATE | sent
    batch = normalized_arguments({"world": "play", "edits": [UPDATE | given]})
    assert batch == {"world": "play", "edits": [UPDATE | sent]}
    assert normalized_arguments(batch) == batch


@pytest.mark.parametrize(
    "edit",
    [
        {"action": "create", "primitive": "cube", "world": "play"},
        UPDATE | {"parent": None},
        UPDATE | {"components": {"data": {"color": "red", "spawn": {"x": 1, "y": 2}}}},
        UPDATE | {"components": {"Health": {"color": "red", "spawn": {"x": 1, "y": 2}}}},
    ],
)
def test_shorthands_game_data_and_an_engines_own_components_are_sent_as_given(edit):
    assert normalized_arguments(edit) == edit


def test_a_flag_is_sent_as_a_boolean():
    sent = normalized_arguments(UPDATE | {"components": {"light": {"enabled": 0}}})
    assert sent["components"]["light"]["enabled"] is False


def test_an_empty_batch_is_not_sent():
    assert normalized_arguments({"edits": [], "world": "play"}) is None


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        (UPDATE, "edits[1]: update needs something to change"),
        (UPDATE | {"color": "redd"}, 'edits[1]: color: "redd" is not a colour. Did you mean "red"?'),
        (UPDATE | {"color": "red", "components": {"material": None}}, "edits[1]: `color` is short for"),
        (UPDATE | {"components": {"light": {"intensty": 2}}}, 'no field "intensty". Did you mean "intensity"?'),
        (UPDATE | {"components": {"light": {"inner_angle": None}}}, 'no field "inner_angle"'),
        (UPDATE | {"components": {"light": {"": 2}}}, 'no field ""'),
        (UPDATE | {"components": {"light": {"intensity": -1}}}, "edits[1]: components.light.intensity: "),
        (UPDATE | {"components": {"mesh": {"primitive": "cone"}}}, "edits[1]: components.mesh.primitive: "),
        (UPDATE | {"components": {"collider": {"size": [1, 2]}}}, "edits[1]: components.collider.size"),
        (UPDATE | {"components": {"camera": {"far": "inf"}}}, "edits[1]: components.camera.far: "),
        (UPDATE | {"components": {"data": {"a": json.loads("[" * 17 + "]" * 17)}}}, "components.data: it may be nest"),
        (UPDATE | {"name": "a/b"}, "edits[1].name: a name cannot"),
        (UPDATE | {"position": [1e16, 0, 0]}, "edits[1].position: each number"),
    ],
)
def test_an_edit_that_no_scene_could_apply_fails_its_batch(edit, problem):
    with pytest.raises(PieError) as refusal:
        normalized_arguments({"edits": [{"action": "create"}, edit]})
    assert refusal.value.code == "INVALID_ARGUMENTS"
    assert problem in refusal.value.message


def _features():
    """Each argument, component and field, with an edit that uses it."""
    for field in Edit.model_fields.keys() - {"action", "components"}:
        yield field, {field: "given"}
    for name, kind in SETTABLE.items():
        for field in kind.model_fields.values():
            yield field.alias, {"components": {name: {field.alias: "given"}}}


def test_an_engine_is_sent_only_the_names_that_unitys_provider_reads():
    """It passes over any other. Blender's would keep one in its notes, to no effect."""
    sources = (Path(__file__).parents[2] / "clients/unity/Core/Scene").glob("*.cs")
    read = {name for path in sources for name in re.findall(r'"(\w+)"', path.read_text())}
    sent = set()
    for name, fields in _features():
        try:
            check_supported(UPDATE | fields, "Toy", [])
        except PieError:
            continue
        sent |= {name} if "text" not in fields.get("components", ()) else set()  # It refuses that whole component.
    assert sent - read == {"remove", "index"} - read  # The host writes out the one, and no edit can change the other.
    assert sent > {"position", "intensity"}
    assert sent.isdisjoint(set(PLACING) - {"size"})


@pytest.mark.parametrize(
    ("fields", "feature"),
    [
        ({"on": "Table"}, "on"),
        ({"action": "unlink"}, "action.unlink"),
        ({"components": {"particles": {}}}, "components.particles"),
        ({"components": {"material": {"unlit": True}}}, "components.material.unlit"),
        ({"components": {"camera": {"follow": "Hero"}}}, "components.camera.follow"),
    ],
)
def test_what_an_engine_has_not_named_is_refused_by_name(fields, feature):
    arguments = normalized_arguments({"edits": [{"action": "create"}, UPDATE | fields]})
    with pytest.raises(PieError, match=rf"edits\[1\]: Toy 1.0 does not support `{feature}`") as refusal:
        check_supported(arguments, "Toy 1.0", [])
    assert refusal.value.code == "UNSUPPORTED"
    check_supported(arguments, "Toy 1.0", [feature])


def test_an_engine_is_sent_its_own_components_and_newer_fields_at_their_defaults():
    components = {"Health": {"hp": 3}, "camera": {"orbit": True, "follow": None, "fov": 50}}
    check_supported(normalized_arguments(UPDATE | {"components": components}), "Toy", [])
