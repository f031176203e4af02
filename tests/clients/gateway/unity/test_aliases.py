"""Pie's tools, as aliases of the host's."""

import math
import random

import pytest

from module_host import in_thread
from pie_client import entries
from rig import tidy_host


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    return tmp_path_factory.mktemp("user")


@pytest.fixture(scope="module")
def running(user):
    with in_thread(tidy_host(workers=["scene", "files"], env={"HOME": str(user)})) as host:
        yield host


@pytest.fixture
async def pie(pie, host):
    """With an empty scene."""
    tops = (await host.call("scene_query", {"path": "*"}))["results"]
    await host.call("scene_object_edit", {"edits": [{"action": "destroy", "target": each["id"]} for each in tops]})
    return pie


@pytest.mark.heavy
async def test_an_edit_goes_to_the_game_while_one_runs(host, pie):
    await host.call("play_start", {"paused": True})
    assert (await pie.edit("create_scene_object", name="Ghost"))["scene"] == "play"
    await host.call("play_stop")
    assert (await pie.tool("unity_scene_query", name="Ghost"))["results"] == []


async def test_an_edits_summary_names_its_action_and_its_object(pie):
    box = await pie.edit("create_scene_object", name="Box")
    changed = await pie.tool("unity_scene_object_edit", action="set_active", target=box, active=False)
    assert changed["summary"] == 'Applied set_active to "Box".'


async def test_the_log_is_read_as_plain_text(pie):
    log = await pie.tool("unity_log_read", contains="IS SERVING", tailLines=1)
    assert log["found"] and log["truncated"] and "is serving" in log["content"] and "\n" not in log["content"]
    assert (await pie.tool("unity_log_read", contains="no such words"))["content"] == ""


async def test_the_project_is_refreshed_and_described(host, pie):
    assert (await pie.tool("unity_refresh"))["refreshed"] is False
    assert (await pie.tool("unity_project_inspect"))["projectPath"] == str(host.project)


def test_there_is_no_discovery_entry_unless_the_project_asks_for_one(running, user):
    assert entries(user) == []


async def test_each_action_becomes_one_edit_that_can_be_undone(host, pie):
    async def ours(ref):
        return await host.call("scene_object_inspect", {"target": ref["id"]})

    made = await pie.tool(
        "unity_scene_object_edit", action="create_scene_object", name="Box", primitiveType="Cube", x=1, z=3, rotY=-30
    )
    box = made["target"]
    assert made["createdRefs"] == [box]
    assert await pie.transform(box) == [[1, 0, 3], [0, -30, 0], [1, 1, 1]]
    assert [(await ours(box))[part] for part in ("position", "rotation")] == [[1, 0, -3], [0, 30, 0]]

    await pie.edit("set_transform", {"path": "Box"}, y=2, scaleX=4)
    await pie.edit("set_transform", box, applyPosition=False, x=0, applyRotation=True, rotX=120)
    assert await pie.transform(box) == [[1, 2, 3], [120, -30, 0], [4, 1, 1]]

    eye = await pie.edit("create_scene_object", name="Thing")
    await pie.edit("set_name", eye, name="Eye", x=0, scaleX=1, layer=-1, active=True, parentRef={"id": ""}, tag="")
    eye = await pie.edit("set_parent", eye, parentName="Box")
    assert (eye["path"], eye["parentPath"]) == ("Box/Eye", "Box")
    await pie.edit("add_component", eye, componentType="UnityEngine.Camera")
    await pie.edit("set_component_property", eye, componentType="camera", propertyName="fieldOfView", value=35)
    place = {"componentType": "Transform", "propertyName": "localPosition", "value": {"x": 0, "y": 0, "z": 2}}
    await pie.edit("set_component_property", eye, **place)
    red = {"componentType": "MeshRenderer", "propertyName": "material.color", "value": {"r": 1, "g": 0, "b": 0, "a": 1}}
    await pie.edit("set_component_property", box, **red)
    await pie.edit("set_tag_layer", eye, tag="MainCamera")
    await pie.edit("set_tag_layer", box, layer=3)
    for kind, name, value in (
        ("Rigidbody", "useGravity", False),
        ("SphereCollider", "radius", 2),
        ("Light", "type", "Spot"),
    ):
        await pie.edit("add_component", box, componentType=kind)
        await pie.edit("set_component_property", box, componentType=kind, propertyName=name, value=value)
    await pie.edit("set_component_enabled", box, componentType="SphereCollider", enabled=False)
    await pie.edit("remove_component", box, componentType="Light")
    solid = await ours(box)
    assert (solid["layer"], "light" in solid["components"], solid["components"]["rigidBody"]["gravityScale"]) == (
        3,
        False,
        0,
    )
    assert (solid["components"]["collider"]["size"], solid["components"]["collider"]["enabled"]) == ([4, 4, 4], False)
    await pie.edit("set_active", box, active=False)
    assert ((await ours(eye))["components"]["camera"]["fov"], (await ours(eye))["position"]) == (35, [0, 0, -2])
    assert (await ours(box))["components"]["material"]["color"].startswith("#ff0000")
    seen = await pie.tool("unity_scene_object_inspect", target=eye)
    assert (seen["activeSelf"], seen["activeInHierarchy"], seen["tag"]) == (True, False, "MainCamera")
    assert seen["componentTypes"] == ["UnityEngine.Transform", "UnityEngine.Camera"]

    assert (await pie.tool("unity_scene_query", type="camera"))["results"] == [eye]
    page = await pie.tool("unity_scene_query", limit=1)
    assert (page["total"], page["results"]) == (2, [box])
    assert (await pie.tool("unity_scene_query", cursor=page["cursor"]))["results"] == [eye]

    assert await pie.edit("destroy_scene_object", box) == box
    assert (await host.call("scene_query"))["total"] == 0
    await host.call("call_undo", {"callId": pie.last["callId"]})
    assert (await pie.tool("unity_scene_query"))["results"] == [box, eye]


async def test_a_wrong_edit_says_why_and_changes_nothing(host, pie):
    await pie.edit("create_scene_object", name="Box")
    eye = await pie.edit("create_scene_object", name="Eye", parentName="Box")
    await pie.edit("add_component", eye, componentType="Camera")
    first, twin, gone = [await pie.edit("create_scene_object", name="Twin", x=x) for x in (1, 2, 3)]
    await pie.edit("destroy_scene_object", gone)
    await pie.edit("set_transform", twin, y=7)
    assert [(await pie.transform(each))[0] for each in (first, twin)] == [[1, 0, 0], [2, 7, 0]]
    flat = await pie.edit("create_scene_object", name="Flat", scaleY=0)
    before = await host.call("scene_query")
    lens = {"componentType": "Camera", "propertyName": "fieldOfView"}
    for action, target, data, code, cause in [
        ("destroy_scene_object", {"path": "Twin"}, {}, "AMBIGUOUS", twin["id"]),
        ("destroy_scene_object", gone, {}, "NOT_FOUND", gone["id"]),
        ("destroy_scene_object", {"path": "Eye"}, {}, "NOT_FOUND", "Box/Eye"),
        ("destroy_scene_object", {"name": "Box"}, {}, "INVALID_ARGUMENTS", "`id` or a `path`"),
        ("create_scene_object", None, {"parentName": "Twin"}, "AMBIGUOUS", first["id"]),
        ("create_scene_object", None, {"parentRef": flat}, "INVALID_ARGUMENTS", "scale of 0"),
        ("create_scene_object", None, {"primitiveType": "cone"}, "INVALID_ARGUMENTS", "capsule"),
        ("set_transform", twin, {"applyPosition": False, "x": 5}, "INVALID_ARGUMENTS", "change nothing"),
        ("set_transform", twin, {"applyScale": True}, "INVALID_ARGUMENTS", "scaleX"),
        ("set_name", twin, {"name": "Moved", "x": 5}, "INVALID_ARGUMENTS", "does not use `x`"),
        ("set_active", twin, {}, "INVALID_ARGUMENTS", "needs `active`"),
        ("set_parent", twin, {}, "INVALID_ARGUMENTS", "parentName"),
        ("set_tag_layer", twin, {"tag": "Enemy", "layer": 32}, "INVALID_ARGUMENTS", "layer"),
        ("add_component", twin, {"componentType": "Animator"}, "UNSUPPORTED", "Camera"),
        ("remove_component", twin, {"componentType": "Transform"}, "UNSUPPORTED", "remove"),
        ("set_component_enabled", twin, {"componentType": "Camera", "enabled": False}, "NOT_FOUND", "has no Camera"),
        ("set_component_property", twin, lens | {"value": 9}, "NOT_FOUND", "has no Camera"),
        ("set_component_property", {"path": "Box/Eye"}, lens | {"value": "wide"}, "INVALID_ARGUMENTS", "number"),
    ]:
        edit = {"action": action, "target": target, **data}
        reply = (await pie.post("/tool/unity_scene_object_edit", json=edit)).json()
        assert (reply["ok"], reply.get("hostErrorCode")) == (False, code) and cause in reply["error"], reply
    assert await host.call("scene_query") == before


async def test_coordinates_are_in_unitys_world_space(host, pie):
    """The scene works out world positions by itself, so a point 1 m ahead shows whether the mirror is right."""
    chance, parent = random.Random(4), None
    for _ in range(4):
        position = [round(chance.uniform(-9, 9), 2) for _ in range(3)]
        angles = [chance.randrange(80), chance.randrange(360), chance.randrange(360)]
        given = dict(zip(("x", "y", "z", "rotX", "rotY", "rotZ"), position + angles, strict=True))
        parent = await pie.edit("create_scene_object", parentRef=parent, **given)
        assert (await pie.transform(parent))[:2] == [position, angles]
        made = await host.call(
            "scene_object_edit", {"action": "create", "parent": parent["id"], "position": [0, 0, -1]}
        )
        pitch, yaw = math.radians(angles[0]), math.radians(angles[1])
        unitys_forward = math.sin(yaw) * math.cos(pitch), -math.sin(pitch), math.cos(yaw) * math.cos(pitch)
        ahead = [a + b for a, b in zip(position, unitys_forward, strict=True)]
        assert (await pie.transform({"id": made["objects"][0]["id"]}))[0] == pytest.approx(ahead)
    await pie.edit("set_transform", parent, scaleX=-2, scaleZ=0.3)
    child = await pie.edit("create_scene_object", parentRef=parent, x=0.1, y=0.2, z=0.3, rotX=90, rotY=40, rotZ=0)
    await pie.edit("set_transform", child, y=5)
    assert (await pie.transform(child))[:2] == [[0.1, 5, 0.3], [90, 40, 0]]
