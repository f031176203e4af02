"""When a project's own code begins to run, on a real host."""

import sys
from pathlib import Path

import pytest
import trio

from rig import piehost, refused, tidy_host

TOOL = "from pie_sdk import tool\n@tool\ndef {}():\n    return 1\n"
EXTENSION = 'export default (api) => api.registerTool({ name: "wink", description: "Wink.", execute: () => 1 });'
SERVER = Path(__file__).parents[2] / "workers/mcp/rough_server.py"


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


async def capability_names(host):
    return {each["name"] for each in (await host.call("manifest"))["capabilities"]}


async def test_a_tool_serves_as_soon_as_trust_is_given_and_not_once_it_is_taken_back(tmp_path):
    put(tmp_path / "pie/tools/wave.py", TOOL.format("wave"))
    async with tidy_host(tmp_path, workers=["tools"]) as host:
        await host.call("project_trust", {"trusted": True})
        assert "wave" in [each["name"] for each in (await host.call("manifest"))["capabilities"]]
        await host.call("project_trust", {"trusted": False})
        await refused(host.call("wave"), "UNKNOWN_CAPABILITY")


@pytest.mark.heavy
async def test_extensions_and_mcp_servers_serve_as_soon_as_trust_is_given(tmp_path):
    put(tmp_path / "pie/extensions/wink.js", EXTENSION)
    put(tmp_path / "pie.toml", f"[mcp.servers.far]\ncommand = '{sys.executable}'\nargs = ['{SERVER}']\n")
    async with tidy_host(tmp_path, workers=["extensions", "mcp"]) as host:
        assert (await piehost(host.home, "trust", "--project", tmp_path)).returncode == 0
        # Trust stops waiting for a server that takes seconds to start, as any may on a busy machine, and says so.
        is_slow = "has not answered yet" in str(await host.call("worker_list"))
        assert "wink" in await capability_names(host)
        with trio.fail_after(60):
            while is_slow and "far_who" not in await capability_names(host):  # noqa: ASYNC110
                await trio.sleep(0.05)
        assert "far_who" in await capability_names(host)


@pytest.mark.heavy
async def test_a_tool_can_be_called_as_soon_as_it_is_saved_in_a_project_that_init_began(tmp_path):
    game, home = tmp_path / "game", tmp_path / "home"
    await piehost(home, "init", "--project", game)
    async with tidy_host(game, workers=["tools"], home=home) as host:
        put(game / "pie/tools/wave.py", TOOL.format("wave"))
        assert await host.call("wave") == 1


@pytest.mark.heavy
@pytest.mark.parametrize("code_came", ["after init", "after a start with none"])
async def test_code_that_came_with_an_archive_is_not_trusted(tmp_path, code_came):
    game, home = tmp_path / "game", tmp_path / "home"
    if code_came == "after init":
        await piehost(home, "init", "--project", game)
    else:
        put(game / "README", "Version 1 has no code.")
        async with tidy_host(game, workers=[], home=home):
            pass
    put(game / "pie/tools/wave.py", TOOL.format("wave"))
    async with tidy_host(game, workers=["tools"], home=home) as host:
        await refused(host.call("wave"), "UNKNOWN_CAPABILITY")
