"""The C# core as a scene provider, over a left-handed engine in memory."""

import base64
import math

import pytest
import trio

from pie_contracts.world.frames import POSE, WORLD_ENDED, Posed
from pie_sdk.testing import check_scene
from rig import next_event, refused
from unity_rig import as_model, edit, engines_are, inspect, names, undo

pytestmark = pytest.mark.heavy

HEALTH = {"max": 40, "team": "blue", "spawn": [1, 2, 3], "drops": ["key"], "Armor": 0.1}


def runtime(host, op, path, *args):
    return host.call("scene_runtime", {"op": op, "path": path, "args": list(args)})


async def value(host, op, path, *args):
    return (await runtime(host, op, path, *args))["value"]


async def add_top(host):
    spin = {"rigidBody": {"velocity": [1, 2, 3], "angularVelocity": [0, 180, 0], "angularDamping": 2}}
    await edit(host, action="create", name="Top", position=[1.5, 2, -3], rotation=[0, 90, 0], components=spin)


async def add_orc(host):
    await edit(host, action="create", name="Orc", components={"Health": HEALTH})


async def test_a_released_editor_gives_the_level_back(host, editor):
    await add_top(host)
    await host.call("engine_release", {"name": "unity"})
    await editor.hear("CLAIM_RELEASED")
    assert await names(host) == []


async def test_clearing_a_field_does_not_add_its_component(host, editor):
    await add_top(host)
    await refused(edit(host, action="update", target="Top", remove=["light.range"]), "INVALID_ARGUMENTS")


async def test_it_passes_the_suite(host, editor):
    report = await check_scene(host.client)
    assert report.ok, report
    assert {each.check for each in report.findings if each.status != "passed"} == {"queries.rays", "components.text"}


async def test_the_engine_holds_unitys_axes(host, editor):
    await add_top(host)
    assert await value(host, "get", "scene.Top.gameObject.position") == {"X": 1.5, "Y": 2, "Z": 3}
    assert await value(host, "get", "scene.Top.gameObject.rotation.Y") == pytest.approx(-math.sqrt(0.5))
    body = (await inspect(host, "Top"))["engineComponents"]["Rigidbody"]
    assert body["velocity"] == {"x": 1, "y": 2, "z": -3}
    assert body["angularVelocity"]["y"] == pytest.approx(-math.pi)
    assert body["angularDrag"] == 2
    assert "drag" not in body
    await refused(
        edit(host, action="update", target="Top", components={"rigidBody": {"enabled": False}}), "UNSUPPORTED"
    )


async def test_scripts_are_read_and_set_by_reflection(host, editor):
    await add_orc(host)
    await edit(host, action="update", target="Orc", components={"Toy.Health": {"spawn": {"y": 9}}})
    wanted = HEALTH | {"team": "Blue", "spawn": {"x": 1, "y": 9, "z": 3}, "enabled": True}
    assert (await inspect(host, "Orc"))["engineComponents"] == {"Health": wanted}


async def test_a_wrong_member_or_value_is_explained_and_changes_nothing(host, editor):
    await add_orc(host)
    before = await inspect(host, "Orc")
    for wrong, hint in [
        ({"Helth": {}}, 'Did you mean "Health"?'),
        ({"Health": {"max": 1, "armor": 1}}, 'Did you mean "Armor"?'),
        ({"Health": {"max": 1.5}}, "components.Health.max: Expected a whole number"),
        ({"Health": {"max": 2**40}}, "components.Health.max"),
        ({"Health": {"team": "Green"}}, "There are: Red, Blue."),
        ({"Health": {"Armor": 3, "spawn": [1]}}, "Give x, y, z."),
        ({"Health": {"max": 1, "Armor": -1}}, "Armor cannot be negative."),
    ]:
        assert hint in await refused(edit(host, action="update", target="Orc", components=wrong), "INVALID_ARGUMENTS")
    assert await inspect(host, "Orc") == before


async def test_the_runtime_tree_reaches_objects_and_types(host, editor):
    await add_orc(host)
    assert await value(host, "call", "scene.Orc.Health.Damage", 5) == 35
    assert await value(host, "call", "scene.Orc.Health.Damage", 5, True) == 25
    assert await value(host, "get", "scene.Orc.Health.drops.0") == "key"
    assert {"max", "Armor", "Damage"} <= set(await value(host, "members", "scene.Orc.Health"))
    await runtime(host, "call", "scene.Orc.Health.set_Armor", 2)
    assert await value(host, "get", "scene.Orc.Health.Armor") == 2
    assert await value(host, "call", "System.Math.Sqrt", 2.25) == 1.5
    assert "Boom." in await refused(runtime(host, "call", "scene.Orc.Health.Explode"), "RUNTIME_CALL_FAILED")
    assert "Int32 amount" in await refused(runtime(host, "call", "scene.Orc.Health.Damage", "x"), "RUNTIME_CALL_FAILED")
    await refused(runtime(host, "call", "scene.Orc.Health.max"), "RUNTIME_MEMBER_NOT_CALLABLE")
    assert '"max"' in await refused(runtime(host, "get", "scene.Orc.Health.mx"), "RUNTIME_PATH_NOT_FOUND")
    await refused(as_model(host, "scene_runtime", {"op": "has"}), "NOT_CONFIRMED")


async def test_an_undo_puts_back_what_the_contract_does_not_describe(host, editor):
    await add_orc(host)
    await edit(host, action="update", target="Orc", components={"light": {}, "Light": {"shadowStrength": 0.5}})
    before = await inspect(host, "Orc")
    for change in (
        {"action": "update", "components": {"Health": {"Armor": 7}}},
        {"action": "update", "components": {"Health": None, "light": None}},
        {"action": "destroy"},
    ):
        await undo(host, await edit(host, target="Orc", **change))
        assert await inspect(host, "Orc") == before

    trade = [{"action": "create", "name": "Axe", "parent": "Orc"}, {"action": "destroy", "target": "Orc"}]
    await undo(host, await edit(host, edits=trade))
    assert await inspect(host, "Orc") == before


async def test_the_artists_changes_stand(host, editor):
    await add_top(host)
    await add_orc(host)
    made = await edit(host, action="create", name="Rock")
    moved = await edit(host, action="update", target="Top", position=[0, 0, 0])
    rock = (await inspect(host, "Rock"))["id"]
    await editor.do("nudge Top")
    assert "was changed later, in the engine" in await refused(undo(host, moved), "UNDO_CONFLICT")
    assert (await inspect(host, "Top"))["position"] == [0, 0, -1]
    await editor.do("delete Rock")
    assert "deleted" in await refused(edit(host, action="update", target=rock, active=False), "NOT_FOUND")
    await refused(undo(host, made), "NOT_UNDOABLE")
    assert await names(host) == ["Top", "Orc"]


async def test_a_game_is_the_play_world_until_it_stops(host, editor):
    await add_top(host)
    await add_orc(host)
    await edit(host, action="update", target="Top", position=[0, 0, -1])
    events = await host.client.events(types=["world_started", "world_ended"])
    await editor.do("play")
    await next_event(events, "world_started")
    assert (await host.call("health"))["playModeActive"]
    assert "play mode" in await refused(host.call("scene_query"), "ENGINE_BUSY")
    report = await check_scene(host.client, world="play", only=["edits", "batches", "frames"])
    assert report.ok, report

    who, joined = {"world": "play", "participant": "mod"}, trio.Event()

    async def stay():
        joining = host.call("frame_join", who | {"order": 10}, on_progress=lambda _: joined.set())
        await refused(joining, WORLD_ENDED)

    async def rows(**more):
        poses = (await host.call("frame_next", who | {"due": 0} | more))["poses"]
        return list(POSE.iter_unpack(base64.b64decode(poses)))

    async with trio.open_nursery() as nursery:
        nursery.start_soon(stay)
        await joined.wait()
        top = (await inspect(host, "Top", world="play"))["id"]
        [row] = await rows(watch=[top])
        assert row == pytest.approx([0, 0, 0, 0, -1, 0, 90, 0, 1, 1, 1, 1, 2, 3], abs=1e-4)
        assert await rows(poses=POSE.pack(0, Posed.POSITION | Posed.VERTICAL_VELOCITY, 4, 5, 6, *[7] * 9)) == []
        moved = await inspect(host, "Top", world="play")
        assert (moved["position"], moved["components"]["rigidBody"]["velocity"]) == ([4, 5, 6], [1, 7, 3])
        await refused(rows(poses=POSE.pack(0, Posed.POSITION, *[math.nan] * 12)), "INVALID_ARGUMENTS")
        await edit(host, action="destroy", target="Top", world="play")
        assert [row[:2] for row in await rows()] == [(0, Posed.DESTROYED)]
        await editor.do("stop")
    await next_event(events, "world_ended")
    await engines_are(host, unity=True)
    assert await names(host) == ["Top", "Orc"]
