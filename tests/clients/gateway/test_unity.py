"""Pie's dialect and aliases, used as its client uses them."""

import codecs
import hashlib
import json
import math
import random

import httpx
import pytest

from pie_gateway.unity import discovery
from pie_gateway.unity.identity import Identity
from pie_sdk.client import peer_of
from pie_sdk.testing import ScriptedModel
from rig import lines_of, tidy_host, until, web


class Pie(httpx.AsyncClient):
    def __init__(self, port, token):
        super().__init__(
            base_url=f"http://127.0.0.1:{port}", headers={"X-Pie-Token": token}, timeout=60, trust_env=False
        )

    async def tool(self, name, kind="tool", /, **data):
        """As pie-unity-rpc.js does, it first looks for the name and the kind in the manifest."""
        (listed,) = (await self.get("/manifest", params={"name": name})).json()["capabilities"]
        assert (listed["name"], listed["kind"], listed["deprecated"]) == (name, kind, False)
        return await self.result(name, data, kind)

    async def result(self, name, data, kind="tool"):
        response = await self.post(f"/{kind}/{name}", json=data)
        self.last = reply = response.json()
        assert (response.status_code, reply["ok"], reply["serverAvailability"]) == (200, True, ""), reply
        return json.loads(reply["result"])

    async def edit(self, action, target=None, **data):
        return (await self.result("unity_scene_object_edit", {"action": action, "target": target, **data}))["target"]

    async def transform(self, target):
        seen = await self.result("unity_scene_object_inspect", {"target": target})
        return [[seen[part][axis] for axis in "xyz"] for part in ("position", "rotation", "scale")]


def entries(user):
    return sorted((user / ".pie-unity" / "instances").glob("*.json"))


async def test_pies_client_finds_the_host_and_is_answered_in_its_dialect(tmp_path):
    project, user = tmp_path / "My Game!", tmp_path / "user"
    project.mkdir()
    (project / "pie.toml").write_text("[pie_unity]\ndiscovery = true\n")
    with ScriptedModel([{"text": "pong"}]) as model:
        async with tidy_host(project, workers=["probe", "llm"], model=model, env={"HOME": str(user)}) as host:
            (path,) = entries(user)
            assert path.read_bytes().startswith(codecs.BOM_UTF8)
            assert path.stat().st_mode & 0o777 == 0o600
            entry = json.loads(path.read_bytes())
            name = f"MyGame_editor_{hashlib.sha256(str(host.project).encode()).hexdigest()[:8]}"
            assert (entry["instanceId"], entry["projectPath"]) == (name, str(host.project))
            assert path.name == f"{name}_{await host.pid('gateway')}_{host.instance.port}.json"
            async with Pie(entry["port"], entry["token"]) as pie, web(host) as plain:
                await check_descriptions(pie, plain, entry)
                await check_failures(host, pie)
                await check_chat(pie)
                await check_that_an_alias_gets_a_model_no_further(host)
        assert entries(user) == []


async def check_descriptions(pie, plain, entry):
    del plain.headers["Authorization"]
    for health in (await plain.get("/health")).json(), (await pie.get("/health")).json():
        assert (health["ready"], health["mainThreadResponsive"], health["availability"]) == (True, True, "")
        assert (health["service"], health["scriptHostReady"], health["port"]) == ("pie-unity", False, entry["port"])
    (listed,) = (await pie.get("/instances")).json()["instances"]
    assert listed.keys() == entry.keys() - {"token"}

    summary = (await pie.get("/manifest")).json()
    assert (summary["skillProtocolVersion"], summary["instanceId"]) == ("pie-unity-rpc/2", entry["instanceId"])
    assert "unity" in summary["namespaces"] and "capabilities" not in summary
    unity = {each["name"]: each for each in (await pie.get("/manifest?namespace=unity")).json()["capabilities"]}
    assert unity["unity_scene_object_inspect"]["parameters"] == [{"name": "target", "type": "object", "required": True}]
    assert (await pie.get("/manifest?name=nothing&namespace=unity")).json()["capabilities"] == []


async def check_failures(host, pie):
    for path, body, headers, status, code, cause in [
        ("/tool/wirte", b"", {}, 200, "CAPABILITY_ERROR", 'Did you mean "write"'),
        ("/tool/write", b'{"label": 5}', {}, 200, "CAPABILITY_ERROR", "label"),
        ("/tool/write", b"{", {}, 200, "CAPABILITY_ERROR", "not valid JSON"),
        ("/tool/unity_scene_query", b"", {}, 200, "CAPABILITY_ERROR", "scene_query"),
        ("/tools", b"", {}, 404, "NOT_FOUND", "/tool/NAME"),
        ("/manifest", b"", {}, 405, "NOT_FOUND", "GET /health"),
        ("/tool/write", b"", {"X-Pie-Token": "0" * 64}, 401, "RPC_UNAUTHORIZED", "X-Pie-Token"),
        ("/tool/write", b"", {"X-Pie-Token": ""}, 401, "RPC_UNAUTHORIZED", "X-Pie-Token"),
        ("/tool/write", b"", {"Host": "rebound.example"}, 403, "FORBIDDEN", "Host"),
        ("/tool/write", b"", {"Origin": "http://localhost:1"}, 403, "FORBIDDEN", "Origin"),
    ]:
        response = await pie.post(path, content=body, headers=headers)
        reply = response.json()
        assert (response.status_code, reply["ok"], reply["errorCode"]) == (status, False, code), reply
        assert cause in reply["error"] and (reply["result"], reply["serverAvailability"]) == ("null", "")
    assert (await pie.get("/tool/write")).status_code == 405
    assert lines_of(host.project / "started") == []

    keyed = [
        (await pie.post("/tool/write", json={"label": label}, headers={"Idempotency-Key": "k"})).json()
        for label in "aab"
    ]
    assert keyed[0] == keyed[1] and keyed[2]["hostErrorCode"] == "IDEMPOTENCY_CONFLICT"
    assert lines_of(host.project / "written") == ["a"]


async def check_chat(pie):
    config = {"apiKey": "made-up", "provider": "scripted", "model": "alpha", "baseUrl": ""}
    assert (await pie.tool("pie_chat.set_config", "rpc", **config))["id"] == "alpha"
    assert json.loads((await pie.get("/tool/chat_get_state")).json()["result"])["isBusy"] is False
    sent = await pie.tool("chat_send", text="ping", wait=True)
    assert (await pie.tool("chat_get_state"))["lastAssistantText"] == "pong"
    for limit, expected in (1, [("assistant", "pong")]), (5, [("user", "ping"), ("assistant", "pong")]):
        messages = (await pie.tool("chat_get_messages", limit=limit))["messages"]
        assert [(each["role"], each["content"]) for each in messages] == expected
    assert (await pie.tool("session_new"))["sessionId"] != sent["sessionId"]
    assert (await pie.tool("session_resume", sessionId=sent["sessionId"]))["sessionId"] == sent["sessionId"]
    assert await pie.tool("unity_tool_call", tool="echo", data={"value": "é"}) == "é"


async def check_that_an_alias_gets_a_model_no_further(host):
    for name, code in ("demolish", "NOT_CONFIRMED"), ("set_config", "FORBIDDEN"):
        reply = await peer_of(host.client).exchange("unity_tool_call", {"tool": name}, origin="model")
        assert reply.error.code == code
    assert lines_of(host.project / "written") == ["a"]
    found = await host.call("tool_search", {"limit": 50})
    assert "unity_" not in json.dumps(found)


async def test_the_aliases_do_what_a_script_means(tmp_path):
    async with (
        tidy_host(workers=["scene", "files"], env={"HOME": str(tmp_path)}) as host,
        Pie(host.instance.port, host.instance.token) as pie,
    ):
        await check_each_action(host, pie)
        await check_that_nothing_wrong_is_done_in_silence(host, pie)
        await check_world_space(host, pie)

        await host.call("play_start", {"paused": True})
        assert (await pie.edit("create_scene_object", name="Ghost"))["scene"] == "play"
        await host.call("play_stop")
        assert (await pie.tool("unity_scene_query", name="Ghost"))["results"] == []

        log = await pie.tool("unity_log_read", contains="IS SERVING", tailLines=1)
        assert log["found"] and log["truncated"] and "is serving" in log["content"] and "\n" not in log["content"]
        assert (await pie.tool("unity_log_read", contains="no such words"))["content"] == ""
        assert (await pie.tool("unity_refresh"))["refreshed"] is False
        assert (await pie.tool("unity_project_inspect"))["projectPath"] == str(host.project)
        assert entries(tmp_path) == []


async def check_each_action(host, pie):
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


async def check_that_nothing_wrong_is_done_in_silence(host, pie):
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


async def check_world_space(host, pie):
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


async def test_the_entry_is_written_again_and_unitys_own_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(discovery, "HEARTBEAT_SECONDS", 0.01)
    identity, folder = Identity(tmp_path / "game"), tmp_path / ".pie-unity" / "instances"
    folder.mkdir(parents=True)
    unitys, left_behind = folder / f"{identity.id}_1_8091.json", folder / f"{identity.id}_2_9000.json"
    unitys.write_text('{"token": "theirs"}')
    left_behind.write_text('{"token": "our-token"}')
    async with discovery.advertised(identity, 9000, "our-token"):
        (ours,) = set(entries(tmp_path)) - {unitys}
        ours.unlink()
        await until(ours.exists)
    assert entries(tmp_path) == [unitys]


@pytest.mark.heavy
async def test_the_entry_is_true_after_every_restart_and_a_lost_worker_is_503(tmp_path):
    project = tmp_path / "game"
    project.mkdir()
    (project / "pie.toml").write_text("[pie_unity]\ndiscovery = true\n")
    async with tidy_host(project, env={"HOME": str(tmp_path)}) as host:
        for end, name in (host.restart, "gateway"), (host.kill, "gateway"), (host.kill, "kernel"):
            await end(name)
            (entry,) = (json.loads(path.read_bytes()) for path in entries(tmp_path))
            assert entry["pid"] == await host.pid("gateway")
            async with Pie(entry["port"], entry["token"]) as pie:
                assert await pie.tool("echo", value=1) == 1
        async with Pie(entry["port"], entry["token"]) as pie:
            unknown = await pie.post("/tool/write", json={"die": "after"})
            assert (unknown.status_code, unknown.json()["hostErrorCode"]) == (200, "OUTCOME_UNKNOWN")
            lost = await pie.post("/tool/look", json={"die": "always"})
            assert lost.status_code == 503
            assert json.loads(lost.json()["serverAvailability"])["status"] == "temporarily_unavailable"
    assert entries(tmp_path) == []
