"""local/small itself, from the real hub, beginning with the README's first command."""

import re
import shlex

import pytest
import trio

from pie_contracts.agent.messages import AssistantMessage
from rig import piehost, tidy_host
from surface.sources import ROOT
from workers.llm.local.test_llm_real_model import assert_has_only_the_red_cube

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(1500)]


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    """With an empty home, and no terminal."""
    project, home = tmp_path_factory.mktemp("project"), tmp_path_factory.mktemp("home")
    command = re.search(r"^python3 run\.py (.*)", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE)[1]
    done = trio.run(lambda: piehost(home, *shlex.split(command), cwd=project))
    assert done.returncode == 0, done.stderr
    return done, project, home


def test_the_readmes_first_command_makes_the_cube_through_local_small(first_run):
    done, project, home = first_run
    assert done.stdout.startswith('Created cube "Cube" at (0, 1, 0)')
    assert_has_only_the_red_cube(project)
    assert [path.name for path in (home / "models").glob("*.gguf")] == ["SmolLM3-3B-Q4.gguf"]


async def test_a_new_host_reads_the_prefix_from_disk_and_holds_a_conversation(first_run):
    async with tidy_host(workers=["scene", "llm"], home=first_run[2]) as host:
        table = {"action": "create", "name": "Table", "primitive": "cube", "position": [4, 0.5, 0]}
        await host.call("scene_object_edit", table)

        async def say(text):
            return (await host.call("chat_send", {"text": text, "wait": True}))["text"]

        await say("Put a ball on top of the table")
        first = AssistantMessage.model_validate((await host.call("chat_get_messages"))["messages"][1])
        assert first.model == "small" and first.usage.input < 50 < first.usage.cache_read < 1450

        for text in "Make it blue", "Lösche den Tisch", "now undo that", "Delete the dragon", "Topu sil":
            await say(text)
        assert await say("How many objects are there?") == "There are 2."
        ball = await host.call("scene_object_inspect", {"target": "Sphere"})
        assert (ball["position"], ball["components"]["material"]["color"]) == ([4, 1.5, 0], "#0000ff")
