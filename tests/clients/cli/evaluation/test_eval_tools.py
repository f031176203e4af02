"""What an outside agent is shown."""

import pytest
from mcp import Client

from pie_cli.evaluation.scratch import scratch_project
from pie_host_process.tasks import background
from pie_mcp_server.server import ToolServer


@pytest.mark.heavy
async def test_an_outside_agent_is_not_offered_the_tools_that_it_may_not_call():
    async with scratch_project(example=False, discoverable=False) as scratch, background() as nursery:
        server = ToolServer(scratch.client, nursery)
        async with Client(server.mcp) as client:
            names = {tool.name for tool in (await client.list_tools()).tools}
    assert names & {"bash", "web_fetch", "web_search", "playtest_run"} == {"playtest_run"}
