"""One playtest in its game, from the script's first line to what it found."""

import contextlib
from pathlib import Path

from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.copies import is_playtest
from pie_contracts.workers.mods import MOD_FAILED
from pie_contracts.workers.playtest import PlayScript, PlaytestOutcome
from pie_contracts.workers.script import MAX_TOTAL_MS, ScriptLimits
from pie_contracts.workers.trees import TREE_FAILED
from pie_contracts.world.frames import Order
from pie_host_game.callers import WorldCaller
from pie_host_game.controls import ControlsLink, controls_source
from pie_host_game.frames import Participant
from pie_host_game.playtests.monitor import PlaytestMonitor
from pie_host_game.playtests.walks import Walks
from pie_host_game.running import RunningGame
from pie_host_game.scripts.runner import run_script
from pie_host_game.scripts.script_run import ScriptRun
from pie_host_game.tool_calls import ToolCall

_CTX = "".join(Path(__file__).with_name(name).read_text("utf-8") for name in ("ctx.js", "devices.js", "walk.js"))
_GAME = f"(() => {{{controls_source()}{Path(__file__).with_name('game.js').read_text('utf-8')}}})();"
_STEP_MS = 2000


async def run_playtest(running: RunningGame, request: PlayScript, call: ToolCall) -> PlaytestOutcome:
    if running.has_playtest or not is_playtest(running.name):
        raise PieError(ErrorCode.INVALID_ARGUMENTS, "This is called once in each playtest's copy. Use playtest_run.")
    running.has_playtest = True
    caller, outcome = WorldCaller(await running.caller(call.stamp, call.id)), PlaytestOutcome()
    limits = ScriptLimits(total_timeout_ms=MAX_TOTAL_MS, per_step_timeout_ms=_STEP_MS, max_frames=request.max_frames)
    script = ScriptRun(
        call.id, call.stamp, running.tasks.now, request.name, args=request.args, limits=limits, preludes=(_CTX,)
    )
    monitor = PlaytestMonitor(running, request, script, caller, outcome)
    script.handlers, script.controls = monitor.handlers, ControlsLink(running)
    walks = Walks(running, monitor.handlers)
    script.handlers |= walks.handlers
    script.preludes += (_GAME,)
    with contextlib.ExitStack() as stack:
        await monitor.begin(stack)
        context = stack.enter_context(contextlib.closing(await running.host.open_javascript("playtest", request.name)))
        clock = stack.enter_context(contextlib.closing(Participant(running.frames, Order.SCRIPTS)))
        try:
            await run_script(running.tasks, script, request.code, context, clock, caller, running.host.own)
        except PieError as refusal:
            script.fail(refusal)
        running.frames.check_running()  # Its end says nothing about the game.
        await monitor.finish(walks.has_caused)
        if script.error and running.game.paused:
            outcome.warnings.append("A mod had paused the game with api.pause(), so nothing moved and no timer ran.")
        if request.pause_at is not None and (outcome.paused or script.error):
            mods = list(running.mods.mods.values())  # They stay, so that the game can be stepped on.
        else:
            mods = await running.mods.unload_all()
    error = script.error
    # A mod that fails takes its actions from the trees, which may say so before it does.
    failed = next((mod.failure for mod in mods if mod.failure), None)
    if failed and (not error or (error.code == TREE_FAILED and failed.phase != "dispose")):
        error = PieError(MOD_FAILED, failed.sentence)
    if isinstance(request.pause_at, int) and not (outcome.paused or error):
        outcome.warnings.append(f"It ended before frame {request.pause_at:,}, and its mods have been unloaded.")
    if isinstance(request.pause_at, int) or (request.pause_at and error):
        outcome.world = running.name
    infos = [*running.past_mods, *(mod.info() for mod in mods)]
    outcome.storage, outcome.end_level = running.storage.values(), running.frames.level if running.loads else None
    outcome.error, outcome.result = error.failure() if error else None, script.result
    outcome.mod_paths = [mod.path for mod in infos if mod.path]
    outcome.logs = [*script.logs, *(f"{mod.name}: {line}" for mod in infos for line in mod.logs)]
    return outcome
