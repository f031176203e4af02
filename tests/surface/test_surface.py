import tomllib

import pytest

from surface import documents, pin
from surface.sources import ROOT

FIRST_RELEASES_PACKAGES = """contracts sdk kernel behavior_tree extensions files llm mcp scene script tools voice cli
gateway mcp_server pi_rpc"""


@pytest.mark.heavy
async def test_what_the_docs_show_is_pinned_and_unbroken():
    from surface.present import present_surface  # It imports every worker, which collecting the light tests need not.

    pinned, present = pin.read(), await present_surface()
    if broken := documents.without_a_step(pin.breaks(pinned, present), documents.changelog()):
        pytest.fail("\n".join(["These break users' programs, and CHANGELOG.md has no step:", *map(str, broken)]), False)
    if stale := pin.differences(pinned, pin.renewed(pinned, present, documents.shown(present, documents.user_docs()))):
        pytest.fail("\n".join([f"These have changed. Run `{pin.COMMAND}`.", *stale]), False)


def test_the_pin_reaches_every_area():
    assert pin.read().keys() >= {
        "bus header timeLeft",
        "capability scene_object_edit takes edits [] action",
        "capability scene_query gives results [] path",
        "capability unity_scene_query",
        "command piehost --version",
        "command piehost model add --base-url",
        "command piehost(--mode) --session-dir",
        "csharp Conversation SendChatMessage",
        "discovery instanceId",
        "error WORLD_ENDED",
        "event question_requested",
        "event world_ended",
        "http /mcp",
        "http /tool/{name}",
        "http /ws",
        "http(X-Pie-Token) /rpc/{name}",
        "javascript ctx.d.ts Ctx nextFrame",
        "models.json profiles * models [] contextWindow",
        "pi command prompt",
        "pie.toml roles * spend_per_day",
        "python pie_contracts.Risk HIGH",
        "python pie_sdk.Runner on_delta",
        "python pie_sdk.tool read_only",
    }


def test_a_new_package_has_a_reserved_name_and_so_displaces_no_users_worker():
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["hatch"]["build"]["targets"]["wheel"]
    names = {path.rpartition("/pie_")[2] for path in wheel["packages"]}
    assert {name for name in names if not name.startswith("host_")} == set(FIRST_RELEASES_PACKAGES.split())


def test_the_engines_packages_have_the_releases_version_and_it_has_a_saved_project():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert f'\nversion = "{version}"' in (ROOT / "clients/blender/pie_blender/blender_manifest.toml").read_text("utf-8")
    assert f'"version": "{version}"' in (ROOT / "clients/unity/package.json").read_text("utf-8")
    assert (ROOT / "tests/released" / ".".join(version.split(".")[:2])).is_dir(), "Run `python tests/save_release.py`."
