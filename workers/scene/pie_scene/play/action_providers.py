"""Offering the scene's actions to the trees of the authored world, and of each copy."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NoReturn

import trio
from pydantic import ValidationError

from pie_contracts import ErrorCode, PieError, Stamp, Vector3
from pie_contracts.bus.engines import EngineInfo
from pie_contracts.bus.wire import AUTHORED
from pie_contracts.workers.trees import ActionBatch, ActionResult, ActionStart
from pie_contracts.world.frames import JoinFrames, NextFrame, Order
from pie_contracts.world.scene import CastRay
from pie_host_game.actions.catalog import ACTIONS, Aimed, CanSee, Distance, LookAt, MoveTo, arguments_of
from pie_host_game.actions.motions import Motions
from pie_host_game.actions.sensors import sense
from pie_host_game.poses import Poses
from pie_host_process.tasks import background
from pie_host_world.scene import HierarchyError
from pie_scene.engines import engine_in
from pie_scene.play.engine_sensors import EngineView
from pie_scene.play.worlds import CopiedWorld
from pie_scene.spatial import cast_ray
from pie_scene.state import Stage
from pie_sdk import Client
from pie_sdk.bus.action_lease import offering

_PARTICIPANT = "scene.actions"
_DEFECTS = (ErrorCode.AMBIGUOUS, ErrorCode.NOT_RUN)
"""Once the arguments have been read, any other error says that an object is gone, switched off or out of reach."""


class _Performer(ABC):
    async def perform(self, batch: ActionBatch) -> list[ActionResult]:
        return [await self._answer(start) for start in batch.starts]

    async def _answer(self, start: ActionStart) -> ActionResult:
        try:
            args = arguments_of(start)
        except PieError as error:
            return ActionResult.defect(start.id, error.message)
        try:
            if isinstance(args, Distance | CanSee):
                return await sense(start.id, args, await self._poses(), self._is_blocked)
            assert isinstance(args, MoveTo | LookAt)
            self._begin(start.id, args)
        except PieError as error:
            if error.code in _DEFECTS:
                return ActionResult.defect(start.id, error.message)
            self._note_failure(start, args)
            return ActionResult(id=start.id, status="failure", error=error.message)
        return ActionResult(id=start.id, status="running")

    def _note_failure(self, start: ActionStart, args: Aimed) -> None:  # noqa: B027
        """For a world that keeps track of targets that were not there."""

    @abstractmethod
    async def _poses(self) -> Poses: ...

    @abstractmethod
    async def _is_blocked(self, eye: Vector3, point: Vector3, ignored: set[str]) -> bool: ...

    @abstractmethod
    def _begin(self, run: int, args: MoveTo | LookAt) -> None: ...


class LevelPerformer:
    """Offered to every world, so that the actions are known before a game runs. A copy's own offer outranks it."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage

    async def serve(self) -> None:
        async with offering(self._stage.context, ACTIONS, self):
            await trio.sleep_forever()

    async def perform(self, batch: ActionBatch) -> list[ActionResult]:
        try:
            engine = await engine_in(self._stage.context, batch.world)
        except PieError as failure:
            return [ActionResult(id=start.id, status="failure", error=failure.message) for start in batch.starts]
        if engine:
            view = EngineView(self._stage.context, engine)
            return [await _answer_beside(engine, view, start) for start in batch.starts]
        if batch.world == AUTHORED:
            return [await _TreesLevel(self._stage, batch.stamps[each.stamp])._answer(each) for each in batch.starts]
        error = f'The scene has yet to register its actions for "{batch.world}" again.'
        return [ActionResult.defect(start.id, error) for start in batch.starts]

    def abandon(self) -> None:
        """Nothing lasts here."""


class _TreesLevel(_Performer):
    """The level that a tree was started in, open or not."""

    def __init__(self, stage: Stage, stamp: Stamp) -> None:
        self._stage = stage
        self._stamp = stamp

    async def _poses(self) -> Poses:
        return Poses(await self._stage.level_of(self._stamp).scene())

    async def _is_blocked(self, eye: Vector3, point: Vector3, ignored: set[str]) -> bool:
        if eye == point:
            return False
        ray = CastRay.model_validate({"origin": eye, "to": point}).model_copy(update={"ignore": list(ignored)})
        return (await cast_ray(await self._stage.level_of(self._stamp).scene(), ray, self._stage.geometry)).hit

    def _begin(self, run: int, args: MoveTo | LookAt) -> NoReturn:
        advice = 'Run the tree in the world "play", or in a playtest'
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f"It moves things only in a running game, not the level. {advice}.")


async def _answer_beside(engine: EngineInfo, view: EngineView, start: ActionStart) -> ActionResult:
    try:
        if isinstance(args := arguments_of(start), Distance | CanSee):
            return await view.sense(start.id, args)
        error = f'{engine.title} has the world "{engine.world}", and has not registered {start.action}.'
    except PieError as failure:
        error = failure.message
    except (ValidationError, HierarchyError) as fault:  # An engine's fault must not take this worker down.
        error = f"{engine.title} gave an answer that cannot be used. Run `piehost doctor --scene`. {fault}"
    return ActionResult(id=start.id, status="failure", error=error)


class CopyPerformer(_Performer):
    """It takes part in the copy's frames, after the trees, so a stepped frame waits until they have its results."""

    def __init__(self, world: CopiedWorld) -> None:
        self._world = world
        self._motions = Motions(world.game)

    async def serve(self, client: Client, on_offered: Callable[[], None]) -> NoReturn:
        """Until it raises `WORLD_ENDED`. With no tree worker, `on_offered` is called all the same."""
        world, seated = self._world, trio.Event()
        async with background() as nursery:
            seat = JoinFrames(participant=_PARTICIPANT, order=Order.TREES + 1)
            nursery.start_soon(world.join, seat, lambda _: seated.set())
            await seated.wait()
            async with offering(client, ACTIONS, self, world=world.name) as lease:
                on_offered()
                while True:
                    due = world.clock.frame + 1 if self._motions else None
                    frame = await world.next(NextFrame(participant=_PARTICIPANT, due=due))
                    if (ended := self._motions.advance()) and frame.stepped:
                        await lease.report(ended)
                    elif ended:
                        nursery.start_soon(lease.report, ended)

    async def perform(self, batch: ActionBatch) -> list[ActionResult]:
        for run in batch.cancels:
            self._motions.cancel(run)
        return await super().perform(batch)

    def abandon(self) -> None:
        self._motions.cancel_all()

    def _note_failure(self, start: ActionStart, args: Aimed) -> None:
        if missing := self._world.game.missing:
            asker = f'The tree "{start.tree_id}" failed in frame {self._world.clock.frame}: {start.action}'
            for target in args.object, args.target:
                if isinstance(target, str):
                    missing.note(target, asker)

    async def _poses(self) -> Poses:
        return self._world.game.poses

    async def _is_blocked(self, eye: Vector3, point: Vector3, ignored: set[str]) -> bool:
        physics = self._world.game.physics
        return bool(physics and physics.ray(eye, point, ignored))

    def _begin(self, run: int, args: MoveTo | LookAt) -> None:
        self._motions.start(run, args)
        self._world.wake(_PARTICIPANT)
