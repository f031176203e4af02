"""One mod, from its loading to its teardown."""

import contextlib
import functools
import logging
import math
import time
from collections import deque
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import trio

from pie_contracts import JsonObject, Model, PieError
from pie_contracts.bus.codec import to_json
from pie_contracts.bus.copies import is_playtest
from pie_contracts.errors import Failure
from pie_contracts.workers.mods import MOD_FAILED, ModFailed, ModInfo, Phase
from pie_contracts.world.components import SETTABLE
from pie_contracts.world.frames import FRAMES_A_SECOND, WORLD_ENDED, Frame
from pie_contracts.world.keys import KEY_NAMES, SPELLINGS
from pie_contracts.world.play import FailWorld
from pie_host_javascript.actions import ACTIONS_SOURCE, DeclaredAction, actions_by_tree, sendable, validate_actions
from pie_host_javascript.sandbox import Sandbox
from pie_host_javascript.steps import SCRIPT_CRASHED, SCRIPT_ERROR, STEP_TIMEOUT, SandboxMessage, StepOutput, read_sent
from pie_host_process.tasks import Changes, background
from pie_script.mods.actions import ActionCommands, ActionEnd, ModPerformer, RunningActions
from pie_script.mods.calls import ModCalls
from pie_script.mods.frame_state import FrameState
from pie_script.mods.pose_queue import PoseQueue
from pie_script.mods.telemetry import Telemetry
from pie_script.resources import Resources
from pie_script.world_delegate import WorldDelegate
from pie_sdk.bus.action_lease import offering

log = logging.getLogger(__name__)

_API_FILES = ("strict.js", "views.js", "hooks.js", "poses.js", "vectors.js", "handles.js", "api.js")
_MAX_LOGS = 50
_SETUP_SECONDS = 30
_LAST_CALLS_SECONDS = 5
_CONTACT_HOOKS = {"collision": "game_onCollision", "trigger": "game_onTrigger"}
_STALLED = "game_init awaits a promise that nothing can resolve. Timers do not run until game_init has returned."


@dataclass(frozen=True)
class ModCode:
    """A mod's source, and the delegate that makes its calls."""

    name: str
    source: str
    path: str | None
    author: WorldDelegate


class _Failed(Model):
    phase: Phase
    error: Failure


@functools.cache
def _api_source() -> str:
    parts = ((Path(__file__).with_name("api") / name).read_text("utf-8") for name in _API_FILES)
    defaults = {
        name: {
            field.alias or key: None if field.is_required() else field.default
            for key, field in kind.model_fields.items()
        }
        for name, kind in SETTABLE.items()
    }
    tables = f"const KEYS = new Map({to_json(list(SPELLINGS.items()))}), KEY_NAMES = {to_json(KEY_NAMES)};\n"
    tables += f"const DEFAULTS = {to_json(defaults)};\n"
    return f'(() => {{ "use strict";\n{tables}{ACTIONS_SOURCE}{"".join(parts)}}})()'


class Mod:
    """One mod in one world. `run` owns its sandbox, and the world's task calls `run_frame` for each frame."""

    _sandbox: Sandbox
    _calls: ModCalls
    _reporting: trio.Nursery

    def __init__(self, code: ModCode, resources: Resources, world: FrameState, telemetry: Telemetry) -> None:
        self.name = code.name
        self.state: Literal["loading", "running", "failed", "unloaded"] = "loading"
        self.failure: ModFailed | None = None
        self._code = code
        self._resources = resources
        self._world = world
        self._telemetry = telemetry
        self._hooks: list[str] = []
        self._logs: deque[str] = deque(maxlen=_MAX_LOGS)
        self._poses = PoseQueue()
        self._described: dict[str, JsonObject] = {}
        self._actions: list[DeclaredAction] = []
        self._runs = RunningActions(self._act)
        self._performers: list[ModPerformer] = []
        self._written: list[bytes] = []
        self._frame = world.info.frame
        self._next_timer: float | None = None
        self._script_ms = 0.0
        self._returned = self._stopping = self._wants_poses = False
        self.loaded = trio.Event()
        self._lock = trio.Lock()
        self._changes = Changes()

    def info(self) -> ModInfo:
        hooks, logs = self._hooks, list(self._logs)
        return ModInfo(
            name=self.name, path=self._code.path, state=self.state, hooks=hooks, failure=self.failure, logs=logs
        )

    async def run(self) -> None:
        try:
            code = await self._resources.compiler.compile(self._code.source, self._code.path or self.name, "script")
            async with self._resources.sandboxes.open() as self._sandbox:
                await self._serve(code)
                if self._hooks and not self._sandbox.killed:
                    await self._dispose()
        except PieError as error:
            self.fail("load", error.failure())
        if self.failure:
            await self._report_failure(self.failure)
        self.state = "failed" if self.failure else "unloaded"
        self.loaded.set()
        self._changes.announce()

    async def _report_failure(self, failure: ModFailed) -> None:
        log.warning("%s", failure.sentence)
        self._resources.context.publish("mod_failed", failure)
        if is_playtest(failure.world):
            request = FailWorld(world=failure.world, failure=Failure(code=MOD_FAILED, message=failure.sentence))
            with contextlib.suppress(PieError):  # The world has ended, which its playtest learns by itself.
                await self._resources.context.call("scene_world_fail", request)

    async def ended(self) -> None:
        await self._changes.until(lambda: self.state in ("failed", "unloaded"))

    def stop(self) -> None:
        self._stopping = True
        self._changes.announce()

    def fail(self, phase: Phase, error: Failure) -> None:
        """The first failure is the one that counts. The end of its world is not a failure."""
        if not self.failure and error.code != WORLD_ENDED:
            info = self._world.info
            self.failure = ModFailed(
                world=info.world, level=info.level, name=self.name, phase=phase, frame=info.frame, error=error
            )
            if error.code == STEP_TIMEOUT:
                self._telemetry.note_abort()
        self.stop()

    def queue_poses(self, rows: bytes, *, whole: bool) -> None:
        if rows and self._wants_poses and not self._stopping:
            self._poses.put(rows, whole=whole)

    def queue_descriptions(self, objects: list[JsonObject]) -> None:
        if self._wants_poses and not self._stopping:
            self._described |= {each["id"]: each for each in objects}

    @property
    def due(self) -> int | None:
        """The next frame that it needs, besides those with events. An action must find time and poses up to date."""
        if self.state != "running" or self._stopping:
            return None
        return self._frame + 1 if self._actions else self._next_update

    @property
    def _next_update(self) -> int | None:
        if self._stopping:
            return None
        if "game_update" in self._hooks or self._calls.replies:
            return self._frame + 1
        return None if self._next_timer is None else math.ceil(self._next_timer * FRAMES_A_SECOND / 1000 - 1e-6)

    async def run_frame(self, frame: Frame) -> list[bytes]:
        """Take its turn, and give the rows that it wrote."""
        if self.state != "running" or self._stopping:
            return []
        async with self._lock:
            began, self._script_ms = time.perf_counter(), 0
            if self._runs.abandoned:
                await self._send_actions(ActionCommands(cancels=[], runs=[]))
            await self._deliver_events(frame)
            await self._update(frame)
            if frame.stepped:
                await self._resolve_calls("update", self._resources.budgets.update_ms)
            if self._script_ms and not self._stopping:
                self._telemetry.note_frame(self._script_ms, (time.perf_counter() - began) * 1000)
        await self._report_actions(frame)
        if self._stopping and frame.stepped:
            await self.ended()
        written, self._written = self._written, []
        return written

    async def _act(self, commands: ActionCommands) -> None:
        async with self._lock:
            self._script_ms = 0
            await self._send_actions(commands)
            awaited = (run.number not in self._runs.ended for run in commands.runs if not run.long)
            if self._world.info.stepped or any(awaited):
                await self._resolve_calls("action", self._resources.budgets.update_ms)
        if self._stopping:
            await trio.sleep_forever()  # Its leases are about to end, which fails all of its actions.

    async def _send_actions(self, commands: ActionCommands) -> None:
        commands.cancels += self._runs.take_abandoned()
        if not self._stopping:
            await self._step("action", self._resources.budgets.update_ms, "act", commands)

    async def _report_actions(self, frame: Frame) -> None:
        for performer in self._performers:
            if (ended := performer.take_ended()) and frame.stepped:
                await performer.lease.report(ended)
            elif ended:
                self._reporting.start_soon(performer.lease.report, ended)

    @contextlib.asynccontextmanager
    async def _offering(self) -> AsyncIterator[None]:
        context, world = self._resources.context, self._world.info.world
        async with background() as self._reporting, contextlib.AsyncExitStack() as leases:
            try:
                for tree_id, actions in actions_by_tree([] if self._stopping else self._actions).items():
                    performer = ModPerformer(self._runs, tree_id, actions)
                    offer = offering(context, actions, performer, world=world, tree_id=tree_id)
                    performer.lease = await leases.enter_async_context(offer)
                    self._performers.append(performer)
                yield
            finally:
                self._performers = []

    async def _deliver_events(self, frame: Frame) -> None:
        keys = [event.key for event in frame.events if event.key and event.started and "game_onKey" in self._hooks]
        contacts = [event for event in frame.events if _CONTACT_HOOKS.get(event.type) in self._hooks]
        if keys:
            await self._step("key", self._resources.budgets.key_ms, "key", keys)
        if contacts and not self._stopping:
            await self._step("contact", self._resources.budgets.key_ms, "contact", contacts)

    async def _update(self, frame: Frame) -> None:
        due, dt = self._next_update, max(1, frame.frame - self._frame) / FRAMES_A_SECOND
        self._frame = frame.frame
        if (due is not None and due <= frame.frame) or (self._poses.overflowing and not self._stopping):
            timer_is_due = self._next_timer is not None and self._next_timer <= self._world.milliseconds + 1e-6
            settle = timer_is_due or bool(self._calls.replies)
            await self._step("update", self._resources.budgets.update_ms, "update", dt, settle=settle)

    async def _serve(self, code: str) -> None:
        async with self._calling():
            async with self._lock:
                await self._start(code)
            async with self._offering(), background() as nursery:
                nursery.start_soon(self._watch_sandbox)
                if not self._stopping:
                    self.state, self._frame = "running", self._world.info.frame
                    self._telemetry.note_load()
                    await self._world.wake()
                    self.loaded.set()
                await self._changes.until(lambda: self._stopping)
                async with self._lock:  # A frame that it is in the middle of comes to its end.
                    pass

    async def _watch_sandbox(self) -> None:
        """A mod that only waits for events would not otherwise learn that its engine has died."""
        await self._sandbox.wait()
        async with self._lock:  # If it died in a step, that step has the better error.
            self.fail("update", Failure(code=SCRIPT_CRASHED, message="Its JavaScript engine was stopped from outside."))

    async def _start(self, code: str) -> None:
        info, budget = self._world.info, self._resources.budgets.init_ms
        await self._sandbox.load(_api_source(), "pie:mod", _SETUP_SECONDS)
        place = {"world": info.world, "level": info.level, "seed": info.seed or 0, "name": self.name}
        await self._step("load", _SETUP_SECONDS * 1000, "prepare", place | {"text": self._code.source})
        self._script_ms = 0
        self._handle_output(await self._sandbox.load(code, self._code.path or self.name, budget / 1000))
        if not self._stopping:
            await self._step("init", budget, "init")
            await self._resolve_calls("init", budget)
        if not (self._returned or self._stopping):
            self.fail("init", Failure(code=SCRIPT_ERROR, message=_STALLED))

    async def _dispose(self) -> None:
        budget = self._resources.budgets.dispose_ms
        self._script_ms = 0
        with trio.move_on_after(2 * budget / 1000 + _LAST_CALLS_SECONDS):
            async with self._calling():
                await self._step("dispose", budget, "dispose")
                await self._resolve_calls("dispose", budget)

    @contextlib.asynccontextmanager
    async def _calling(self) -> AsyncIterator[None]:
        """Calls that are unanswered when the block ends are cancelled."""
        async with background() as nursery:
            self._calls = ModCalls(self._code.author, self._world, nursery, self._on_reply)
            yield

    async def _on_reply(self) -> None:
        self._changes.announce()
        asleep = self.state == "running" and "game_update" not in self._hooks
        awaited = self._lock.locked() and self._world.info.stepped
        if asleep and not awaited and len(self._calls.replies) == 1:
            await self._world.wake()

    async def _resolve_calls(self, phase: Phase, budget_ms: float) -> None:
        """Stepped, a round's replies arrive together, so that their timing cannot change what the mod does."""
        calls, together = self._calls, self._world.info.stepped

        def given_up() -> bool:
            if phase == "dispose":
                return self._sandbox.killed
            return self._stopping or (phase == "init" and self._returned and not together)

        while calls.unanswered or calls.replies:
            await self._changes.until(lambda: given_up() or not calls.unanswered or (calls.replies and not together))
            if given_up():
                return
            if self._script_ms > budget_ms:
                message = f"It made call after call for more than {budget_ms:g} ms. Is there an endless loop?"
                self.fail(phase, Failure(code=STEP_TIMEOUT, message=message))
                return
            await self._step(phase, budget_ms, "resume")

    async def _step(
        self, phase: Phase, budget_ms: float, handler: str, value: object = None, settle: bool = True
    ) -> None:
        try:
            while self._poses.overflowing:
                await self._run_handler(budget_ms, "resume", None, settle=True)
            await self._run_handler(budget_ms, handler, value, settle=settle)
        except PieError as error:
            self.fail(phase, error.failure())

    async def _run_handler(self, budget_ms: float, handler: str, value: object, *, settle: bool) -> None:
        world, (poses, batches) = self._world, self._poses.take()
        data = {"frame": world.info.frame, "keys": world.keys, "rows": batches, "value": value}
        if self._described:
            data["described"], self._described = list(self._described.values()), {}
        output = await self._sandbox.step(
            budget_ms / 1000,
            handler=handler,
            data=data,
            replies=self._calls.take_replies(),
            now=None if self._stopping else world.milliseconds,  # Its timers end with it.
            poses=poses,
            settle=settle,
            interruptible=True,  # So that game_dispose can follow an endless loop.
        )
        self._handle_output(output)

    def _handle_output(self, output: StepOutput) -> None:
        self._script_ms += output.ms
        self._next_timer = output.next_timer
        self._logs.extend(output.logs)
        for line in output.logs:
            log.info("%s: %s", self.name, line)
        if output.poses:
            self._written.append(output.poses)
        for message in output.messages:
            self._handle_message(message)

    def _handle_message(self, message: SandboxMessage) -> None:
        match message.kind:
            case "call":
                request = self._calls.submit(message, in_order=self._world.info.stepped)
                self._wants_poses |= request.handles
            case "hooks":
                self._hooks = read_sent(list[str], message.data)
            case "returned":
                self._actions, self._returned = validate_actions(read_sent(list[JsonObject], message.data)), True
            case "acted":
                ended = read_sent(ActionEnd, message.data)
                self._runs.ended[ended.number] = sendable(ended.result)
            case "failed":
                failed = read_sent(_Failed, message.data)
                self.fail(failed.phase, failed.error)
            case "uncaught":
                self.fail("timer", read_sent(Failure, message.data))
