import json

import pytest
from hypothesis import given as drawn
from hypothesis import strategies as st

from pie_contracts import Capability
from pie_contracts.workers.files import EditFile, WriteFile
from pie_contracts.world.scene import EditScene, QueryScene
from pie_kernel.calls.placeholders import with_note, without_placeholders
from pie_sdk import tool
from pie_sdk.testing import ScriptedModel
from rig import as_model, calls, refused, tidy_host


def capability_of(model):
    def function(args: model): ...

    return tool(function).capability


EDIT, QUERY, EDIT_FILE, WRITE = map(capability_of, (EditScene, QueryScene, EditFile, WriteFile))
RED = {"action": "update", "target": "Crate", "color": "red"}
COMPONENTS = ("mesh", "material", "light", "camera", "rigidBody", "collider", "characterController", "text", "data")
BLANKS = [None, "", "null", [], {}]


def filled(capability, blank, real):
    return dict.fromkeys(capability.input_schema["properties"], blank) | real


def cleaned(capability, arguments):
    return without_placeholders(capability, arguments)[0]


@pytest.mark.parametrize("blank", BLANKS)
@pytest.mark.parametrize(
    ("capability", "real"),
    [
        (EDIT, RED),
        (QUERY, {"tag": "Enemy"}),
        (WRITE, {"path": "a", "content": ""}),
        (EDIT_FILE, {"path": "a", "oldText": "x", "newText": ""}),
    ],
)
def test_a_call_with_every_unused_field_filled_in_is_its_real_fields(capability, real, blank):
    assert cleaned(capability, filled(capability, blank, real)) == real


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ({"parent": None}, {}),
        ({"parent": ""}, {}),
        ({"tags": [], "name": ""}, {}),
        ({"tags": [], "name": None}, {}),
        ({"tags": [""], "position": [None, None, None]}, {}),
        ({"components": {"light": None}}, {}),
        ({"components": {"light": ""}}, {}),
        ({"components": '{"light": null}'}, {}),
        ({"components": dict.fromkeys(COMPONENTS, {})}, {}),  # noqa: RUF024
        (
            {"components": {"light": {"range": None, "type": "", "intensity": 2}}},
            {"components": {"light": {"intensity": 2}}},
        ),
        ({"components": {"text": {"text": "", "anchor": "", "size": 9}}}, {"components": {"text": {"size": 9}}}),
        ({"components": {"rigidBody": {"mass": None}, "light": None}}, {"components": {"rigidBody": {}}}),
        ({"tags": [], "position": None}, {"tags": []}),
        ({"tags": "Enemy", "name": ""}, {"tags": ["Enemy"]}),
    ],
)
def test_placeholders_are_absent_at_any_depth(given, meant, batched):
    given, meant = ({"edits": [RED | each]} if batched else RED | each for each in (given, meant))
    assert cleaned(EDIT, given) == meant


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize(
    "given",
    [
        {"tags": []},
        {"name": "null"},
        {"active": False, "layer": 0},
        {"components": {"rigidBody": {}, "collider": {}}},
        {"components": {"rigidbody": {}}},
        {"components": {"text": {"text": ""}}},
        {"components": {"collider": {"ignoreLayers": []}}},
        {"components": {"data": {"hp": None, "title": "", "bag": [], "deep": {"a": None}}}},
        {"scael": None},
    ],
)
def test_what_is_meant_or_misspelled_stays(given, batched):
    given = {"edits": [RED | given] * 2} if batched else RED | given
    assert without_placeholders(EDIT, given) == (given, None)


@pytest.mark.parametrize(
    "unused", [{"oldText": "", "newText": ""}, {"oldText": None, "newText": None}], ids=["text", "null"]
)
def test_either_form_of_a_files_edit_may_be_the_filled_in_one(unused):
    real = {"oldText": "x", "newText": ""}
    for given in unused | {"edits": [real]}, real | {"edits": [unused]}:
        [replacement] = EditFile.model_validate(cleaned(EDIT_FILE, {"path": "a"} | given)).replacements()
        assert replacement.wire() == real


TEXT = {"type": "string"}
NOTE = Capability(
    name="update_note",
    input_schema={
        "properties": {
            "id": TEXT,
            "title": TEXT,
            "body": TEXT,
            "due": {"$ref": "#/$defs/day"},
            "owner": {"type": ["integer", "null"]},
            "value": {},
        },
        "required": ["id"],
        "$defs": {"day": {"type": "string", "format": "date"}},
    },
)
FULL = {"id": "n", "body": "b", "due": "2026-01-01", "owner": 1, "value": 1}


@pytest.mark.parametrize(
    ("given", "dropped"),
    [
        ({"id": "", "title": ""}, ()),
        ({"id": "n", "owner": None, "value": None}, ()),
        ({"id": "n", "title": "", "body": None}, ("body",)),
        ({"id": "n", "due": ""}, ("due",)),
        ({"id": "n", "title": "", "due": "", "value": ""}, ("title", "due")),
        (FULL | {"title": ""}, ("title",)),
    ],
)
def test_for_someone_elses_tool_the_schema_and_the_rest_of_the_call_decide(given, dropped):
    assert cleaned(NOTE, given) == {key: value for key, value in given.items() if key not in dropped}


@pytest.mark.parametrize(
    ("capability", "given", "named"),
    [
        (EDIT, RED | {"parent": None, "components": {"light": None}}, "components.light, parent."),
        (EDIT, RED | {"tags": [], "name": ""}, "tags."),
        (NOTE, FULL | {"title": ""}, "title."),
        (QUERY, filled(QUERY, "", {}), None),
    ],
)
def test_the_model_is_told_of_what_it_may_have_meant(capability, given, named):
    note = without_placeholders(capability, given)[1]
    assert note.startswith(f"Ignored as empty: {named}") if named else note is None


KEYS = st.sampled_from([*EDIT.input_schema["properties"], *NOTE.input_schema["properties"], *COMPONENTS, "range"])
VALUES = st.recursive(
    st.sampled_from([*BLANKS, "real", "[", False]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@drawn(st.sampled_from([EDIT, NOTE]), st.dictionaries(KEYS, VALUES, max_size=6))
def test_no_real_value_is_ever_taken_out(capability, arguments):
    before, after = repr(arguments), repr(cleaned(capability, arguments))
    assert [after.count(word) for word in ("'real'", "False")] == [before.count(word) for word in ("'real'", "False")]


@pytest.mark.parametrize(
    ("result", "noted"),
    [
        ("Done.", "Done.\nN"),
        ({"a": 1}, {"argumentsNote": "N", "a": 1}),
        ([1], {"argumentsNote": "N", "result": [1]}),
        ({"content": []}, {"content": [{"type": "text", "text": "N"}]}),
    ],
)
def test_a_note_fits_any_result(result, noted):
    assert with_note(result, "N") == noted


@pytest.mark.heavy
@pytest.mark.parametrize("caller", ["agent", "tool_call", "mcp", "program", "script"])
async def test_only_code_detaches_with_null(caller):
    edit = filled(EDIT, None, RED | {"components": {"light": None}})
    script = f"export async function run(ctx) {{ await ctx.call('scene_object_edit', {json.dumps(edit)}) }}"
    asked = {
        "agent": calls("scene_object_edit", **edit),
        "tool_call": calls("tool_call", tool="scene_object_edit", data=edit),
        "script": calls("script_run", script=script, path=""),
    }
    with ScriptedModel([asked.get(caller, {}), {"text": "Done."}]) as model:
        async with tidy_host(workers=["scene", "llm", "script"], model=model) as host:
            crate = {"name": "Crate", "primitive": "cube", "parent": "Shelf", "components": {"light": {}}}
            made = [{"action": "create", "name": "Shelf"}, {"action": "create"} | crate]
            await host.call("scene_object_edit", {"edits": made})
            if caller in asked:
                await host.call("chat_send", {"text": "go", "wait": True})
                told = model.requests[1]["messages"][-1]["content"]
            else:
                told = str(
                    await (
                        as_model(host, "scene_object_edit", edit)
                        if caller == "mcp"
                        else host.call("scene_object_edit", edit)
                    )
                )
            [found] = (await host.call("scene_query", {"name": "Crate", "include": "components"}))["results"]
            assert found["components"]["material"]["color"] == "#ff0000", told
            by_model = caller not in ("program", "script")
            assert (found["path"], "light" in found["components"]) == (
                ("Shelf/Crate", True) if by_model else ("Crate", False)
            )
            assert ("Ignored as empty" in told) == by_model


@pytest.mark.heavy
async def test_an_error_names_what_was_ignored():
    async with tidy_host(workers=["scene"]) as host:
        edit = {"action": "update", "target": "Nothing", "parent": None}
        assert "Ignored as empty: parent." in await refused(as_model(host, "scene_object_edit", edit), "NOT_FOUND")
