"""The size of the first request, and how a model gets what was left out of it."""

import json
import shutil
from pathlib import Path

import pytest

from pie_host_world.level_format import encode_level
from pie_host_world.scene import SceneObject
from pie_kernel.agent.prompt.brief_schemas import brief_schema
from pie_sdk.testing import ScriptedModel, run_host
from proxy_engine import proxy_engine
from rig import calls, offered, tidy_host

MAX_BYTES = 16 * 1024


def example_game(project):
    shutil.copytree(Path(__file__).parents[4] / "examples/game", project)
    return "\nPip ["


def large_level(project):
    """No two are named alike, which makes the longest outline."""
    names = (f"{number} of a long name " * 5 for number in range(100_000))
    objects = (
        SceneObject(id=f"{order:x}", order=order, name=name, tags=[name[:60]], position=(order / 7, 0, 0))
        for order, name in enumerate(names)
    )
    (project / "pie/scenes").mkdir(parents=True)
    (project / "pie/scenes/main.json").write_bytes(encode_level(objects))
    return "with 100,000 objects"


@pytest.mark.parametrize("make", [example_game, pytest.param(large_level, marks=pytest.mark.heavy)])
async def test_the_first_request_has_the_level_and_fits_in_16_kb(tmp_path_factory, make):
    outline = make(project := tmp_path_factory.mktemp("first") / "game")
    with ScriptedModel([{"text": "Hello."}]) as model:
        async with run_host(project, model=model) as host:
            await host.call("chat_send", {"text": "Add a gem beside the lighthouse.", "wait": True})
            tools = [each for each in (await host.call("manifest"))["capabilities"] if each["kind"] == "tool"]
    assert int(model.headers[0]["content-length"]) <= MAX_BYTES
    system, told, *_ = (str(message["content"]) for message in model.requests[0]["messages"])
    assert outline in told
    for name in {each["name"] for each in tools if each["enabled"] and not each["alias"]} - offered(model.requests[0]):
        assert name.rpartition("_")[2] in system or f"{'_'.join(name.split('_')[:2])}_*" in system, name
    for each in tools:  # A name that a schema has lost would go unnoticed.
        assert all(f'"{name}"' in json.dumps(each["inputSchema"]) for name in each.get("rareArguments", ())), each[
            "name"
        ]


async def read_by_the_model(host, model, *replies):
    model.play([*replies, {"text": "Done."}])
    await host.call("chat_send", {"text": "Go.", "wait": True})
    return [each["content"] for each in model.requests[-1]["messages"] if each["role"] == "tool"][-len(replies) :]


async def test_what_was_left_out_is_one_call_away_and_still_works():
    with ScriptedModel([]) as model:
        async with tidy_host(workers=["scene", "llm"], model=model) as host:
            named, component, wrong, rare = await read_by_the_model(
                host,
                model,
                calls("tool_search", query="scene_object_edit"),
                calls("tool_search", query="rigid body"),
                calls("scene_object_edit", action="create", components={"collider": {"isTrigger": True}}),
                calls(
                    "tool_call", tool="scene_object_edit", data={"action": "create", "layer": 3, "scale": [1 / 3, 1, 1]}
                ),
            )
            [whole] = (await host.call("scene_query", {"include": ["transform"]}))["results"]
    assert '"layer"' not in json.dumps(model.requests[0]["tools"])
    assert ["layer" in each["inputSchema"]["properties"] for each in json.loads(named)["tools"]] == [True]
    assert "- gravityScale: number, by default 1." in json.loads(component)["notes"][0]
    assert "- trigger: boolean, by default false. It stops nothing" in wrong
    brief = {
        "id": whole["id"],
        "name": "Object",
        "path": "Object",
        "worldPosition": [0, 0, 0],
        "layer": 3,
        "scale": [0.3333, 1, 1],
    }
    assert (json.loads(rare)["objects"], whole["scale"]) == ([brief], [1 / 3, 1, 1])


@pytest.mark.heavy
async def test_a_search_says_what_the_built_in_scene_cannot_do_unless_an_engine_has_the_level():
    async with tidy_host(workers=["scene", "gateway"]) as host:
        found = await host.call("tool_search", {"query": "generate terrain"})
        assert (found["tools"], "cannot make terrain" in found["notes"][0]) == ([], True)
        async with proxy_engine(host):
            assert "notes" not in await host.call("tool_search", {"query": "generate terrain"})


def test_a_brief_schema_keeps_what_is_required_and_what_takes_any_fields():
    rules = {"type": "integer", "minimum": 1, "default": 2}
    fields = {"a": rules | {"description": "A."}, "b": rules, "c": {"type": "object", "properties": {"b": rules}}}
    assert brief_schema({"type": "object", "properties": fields, "required": ["a"]}, ["a", "b"])["properties"] == {
        "a": {"type": "integer", "description": "A."},
        "c": {"type": "object", "additionalProperties": True},
    }
