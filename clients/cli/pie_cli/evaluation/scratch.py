"""A project, a home and a host that last for one task."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import trio

from pie_cli.evaluation.world import ProjectState, read_world
from pie_contracts import JsonObject
from pie_contracts.bus.wire import Address
from pie_contracts.host.status import Health
from pie_contracts.workers.playtest import PlaytestResult, RunPlaytest
from pie_host_project.keeper import keep_host
from pie_host_project.settings import CHAT_WORKER, AgentOptions, host_settings
from pie_host_project.template import init_project
from pie_sdk import Client
from pie_sdk.client import connect_to

_WORKERS = ["scene", "files", "script", "behavior_tree", CHAT_WORKER]
"""None of these runs a project's Python, extensions or MCP servers."""
_WITHHELD = ["bash", "web_fetch", "web_search"]
_PLAYTEST = Path(__file__).with_name("playtest.js")


@dataclass(frozen=True)
class ScratchProject:
    """A task's temporary project, with its running host."""

    client: Client
    address: Address
    project: Path
    home: Path

    async def world(self) -> ProjectState:
        return await read_world(self.client, self.project)

    async def playtest(self, body: str, storage: JsonObject) -> PlaytestResult:
        """The script is never in a file, so the agent can neither read nor change it."""
        before, after = _PLAYTEST.read_text(encoding="utf-8").split("// BODY")
        script = before.replace("\n", " ") + body + after
        # Nobody would see the picture of a failure, and the renderer takes a second to start.
        await self.client.call("tool_configure", {"name": "scene_screenshot", "enabled": False})
        result = await self.client.call("playtest_run", RunPlaytest(script=script, storage=storage))
        await self.client.call("tool_configure", {"name": "scene_screenshot", "reset": True})
        return PlaytestResult.model_validate(result)


@asynccontextmanager
async def scratch_project(*, example: bool, discoverable: bool) -> AsyncIterator[ScratchProject]:
    """It has no llm worker. Every call that would need a person's yes is refused."""
    with tempfile.TemporaryDirectory(prefix="pie-eval-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        project, home = folder / "game", folder / "home"
        init_project(project, example=example)
        settings = host_settings(
            project,
            _WORKERS,
            confirm="deny",
            spare=False,
            agent=AgentOptions(excluded_tools=_WITHHELD),
            private_state=None if discoverable else home / "state",
        )
        async with keep_host(settings, {"PIE_HOME": str(home)}) as keeper, connect_to(keeper.address) as client:
            await _until_started(client)
            yield ScratchProject(client, keeper.address(), project, home)


async def _until_started(client: Client) -> None:
    """An ephemeral host takes calls at once, and the wait for its workers would count as the agent's time."""
    while any(each.state == "starting" for each in Health.model_validate(await client.call("health")).workers):  # noqa: ASYNC110
        await trio.sleep(0.02)
