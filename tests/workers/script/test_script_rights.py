from types import SimpleNamespace

import pytest
import trio

from pie_contracts import Capability, PieError, Stamp
from pie_host_game.scripts.script_run import ScriptRun
from pie_host_project.settings import AgentOptions
from pie_kernel.calls.access.policy import Policy
from pie_kernel.calls.call import RoutedCall
from pie_script.scripts.running import RunningScript
from pie_script.scripts.saved_results import SavedResults
from pie_script.scripts.tools import ScriptTools
from rig import refused


async def test_ended_scripts_are_kept_for_a_minute_and_shown_only_to_their_role(autojump_clock, tmp_path):
    tools, owner, player = (
        ScriptTools(None),
        *(SimpleNamespace(stamp=Stamp(role=r), name="x") for r in ("owner", "player")),
    )
    tools._saved = SavedResults(tmp_path, 60)
    running, *ended = tasks = [ScriptRun(str(number), Stamp(), trio.current_time) for number in range(102)]
    tools._tasks = {task.id: RunningScript(task, "", None) for task in tasks}
    for task in ended:
        task.end()
        await trio.sleep(0.01)

    async def listed(call):
        return [each.task_id for each in (await tools.script_list.run({}, call)).tasks]

    assert await listed(owner) == [task.id for task in [running, *ended[1:]]]
    assert await listed(player) == []
    await refused(tools.script_cancel.run({"taskId": running.id}, player), "NOT_FOUND")
    await trio.sleep(60)
    assert await listed(owner) == [running.id]


def test_a_script_has_only_the_tools_that_its_model_was_given(tmp_path):
    policy, stamp = Policy(tmp_path / "tools.json", AgentOptions(excluded_tools=["bash"])), Stamp(origin="model")
    script = RoutedCall("1", "script_run", {}, stamp, capability=Capability(name="script_run", runs_scripts=True))
    policy.check(RoutedCall("2", "scene_query", {}, stamp, parent=script), Capability(name="scene_query"))
    with pytest.raises(PieError, match="not among the tools"):
        policy.check(RoutedCall("3", "bash", {}, stamp, parent=script), Capability(name="bash"))
