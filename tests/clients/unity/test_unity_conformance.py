"""The C# core as a scene provider."""

import pytest

from pie_sdk.testing import check_scene
from rig import refused, tidy_host
from unity_rig import attached_editor, engines_are

pytestmark = pytest.mark.heavy


def not_passed(report):
    return {each.check: each.status for each in report.findings if each.status != "passed"}


async def test_the_editor_and_its_running_game_pass_the_suite():
    async with tidy_host(workers=["scene"]) as host, attached_editor(host) as editor:
        report = await check_scene(host.client)
        assert report.ok, report
        print(not_passed(report))

        await editor.do("play")
        await engines_are(host, unity=True, unity_game=True)
        assert "play mode" in await refused(host.call("scene_query"), "ENGINE_BUSY")
        report = await check_scene(host.client, world="play")
        assert report.ok, report
        print(not_passed(report))
