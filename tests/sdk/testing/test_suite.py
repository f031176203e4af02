import json

import pytest
import trio

from pie_sdk.testing import check_scene
from pie_sdk.testing.conformance.space import Pose, placed
from proxy_engine import PROVIDES, proxy_engine
from rig import piehost, refused, tidy_host

OWN_SCENE = {
    "edits": [
        {"action": "create", "name": "Crate", "primitive": "cube", "tags": ["gold"], "layer": 7},
        {"action": "create", "name": "Sun", "components": {"light": {"type": "directional"}}},
        {"action": "create", "name": "Eye", "components": {"camera": {}}},
    ]
}
FAULTS = [
    ("loose batches", "batches.all_or_nothing", "the objects after the failed batch"),
    ("z up", "units.handedness", "`worldPosition` to be [1.0,997.0,2.0"),
    ("mirrors pictures", "screenshots.camera_axes", "red at the pixel (100, 48)"),
    ("ignores filters", "queries.filters", "the names found"),
    ("misspells", "queries.inspection", "a result that fits Inspected"),
    ("pretends", "components.rigid_body", "the error UNSUPPORTED"),
    ("edits twice", "edits.create", "the number of children to be 1"),
    ("forgets call ids", "reconnect.at_most_once", "the objects after the same call id came twice"),
]


def named(report, status):
    return [each.check for each in report.findings if each.status == status]


async def state(host):
    return (await host.call("world_info", {"hash": True, "world": "built_in"}))["stateHash"]


def test_the_suite_scales_then_turns_about_z_x_and_y_then_moves():
    assert placed([1, 0, 0], [Pose(rotation=(0, 90, 0))]) == pytest.approx([0, 0, -1])
    assert placed([1, 0, 0], [Pose((0, 0, 5), (90, 90, 90), (2, 1, 1))]) == pytest.approx([2, 0, 5])


@pytest.mark.heavy
async def test_the_built_in_scene_conforms_and_is_left_as_it_was():
    async with tidy_host(workers=["scene"]) as host:
        await host.call("scene_object_edit", OWN_SCENE)
        before, pid = await state(host), await host.pid("scene")
        done = await piehost(host.home, "doctor", "--scene", "--json", "--project", host.project)
        report = json.loads(done.stdout)
        assert [each for each in report["findings"] if each["status"] != "passed"] == []
        assert (done.returncode, report["ok"], report["provider"]) == (0, True, "The built-in scene")
        assert await host.pid("scene") != pid
        assert (await state(host), list(host.project.glob("*.png"))) == (before, [])

        with trio.CancelScope() as interrupted:
            await check_scene(host.client, on_finding=lambda found: "." in found.check and interrupted.cancel())
        assert interrupted.cancelled_caught
        assert await state(host) == before

        await refused(check_scene(host.client, world="play"), "WORLD_ENDED")
        assert 'Did you mean "undo"' in await refused(check_scene(host.client, only=["undi"]), "INVALID_ARGUMENTS")
        await host.call("play_start")
        report = await check_scene(host.client, world="play", only=["batches", "frames", "undo.conflicts", "reconnect"])
        assert report.ok, report
        assert named(report, "skipped") == ["undo.conflicts", "reconnect.recall", "reconnect.at_most_once"]


@pytest.mark.heavy
async def test_an_engine_conforms_until_it_is_given_a_fault():
    provides = [name for name in PROVIDES if name != "scene_raycast"]
    async with (
        tidy_host(workers=["scene"]) as host,
        proxy_engine(host, provides=provides, lacks=["components.rigidBody"]) as engine,
    ):
        await host.call("scene_object_edit", OWN_SCENE)
        before = await state(host)
        only = [*(check for _, check, _ in FAULTS), "queries.rays", "screenshots.saving", "frames", "reconnect"]
        report = await check_scene(host.client, only=only)
        assert report.ok, report
        assert named(report, "lacking") == ["queries.rays", "components.rigid_body"]
        assert named(report, "skipped") == []
        assert engine.connections > 1

        for engine.fault, check, expected in FAULTS:
            report = await check_scene(host.client, only=[check])
            assert (report.ok, named(report, "failed")) == (False, [check]), engine.fault
            [failure] = (each for each in report.findings if each.status == "failed")
            assert expected in failure.expected
            assert failure.got
            assert failure.sent[-1].name.startswith("scene_")
            assert await state(host) == before

        engine.fault = "names its own way"
        report = await check_scene(host.client, only=["edits.default_names", "edits.free_names"])
        assert (report.ok, named(report, "lacking")) == (True, ["edits.default_names", "edits.free_names"])

        engine.fault = "z up"
        done = await piehost(host.home, "doctor", "--scene", "--only", "units.handedness", "--project", host.project)
        assert done.returncode == 1
        for words in ("sent: scene_object_inspect", "expected: `worldPosition`", "got: [", "Proxy 1.0 does not"):
            assert words in done.stdout

        events = await host.client.events(types=["engines_changed"])
        engine.claim |= {"provides": ["scene_query", "scene_object_inspect", "scene_object_edit"], "lacks": ["undo"]}
        await engine.hello()
        await anext(events)
        [finding] = (await check_scene(host.client)).findings
        assert (finding.status, json.loads(finding.got)) == ("failed", ["scene_screenshot", "undo"])
