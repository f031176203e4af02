"""Offering the scene's actions to the trees of the authored world and of an engine's. A game has its own."""

from collections.abc import Awaitable, Callable, Collection

import trio
from pydantic import ValidationError

from pie_contracts import ErrorCode, JsonObject, PieError, Stamp, Vector3
from pie_contracts.bus.engines import EngineInfo
from pie_contracts.bus.wire import AUTHORED
from pie_contracts.workers.trees import ANSWER_SECONDS, ActionBatch, ActionResult
from pie_contracts.world.scene import CastRay, Inspected, RayHit
from pie_host_game.actions.catalog import ACTIONS, ActionArguments, CanSee, Distance, arguments_of
from pie_host_game.actions.sensors import UNSEEN, sense
from pie_host_game.poses import Poses
from pie_host_game.trees.offers import defect, result_of
from pie_host_game.trees.scene_actions import failure_of
from pie_host_trees.engine import ActionOutcome
from pie_host_world.raycast import cast_ray
from pie_host_world.scene import HierarchyError, Scene, SceneObject
from pie_scene.spatial_queries import query_shapes
from pie_scene.state import WorkerState
from pie_sdk import Client
from pie_sdk.bus.action_lease import Start, offering


async def _sense_with_awaited_ray(
    args: Distance | CanSee,
    poses: Poses,
    is_blocked: Callable[[Vector3, Vector3, Collection[str]], Awaitable[bool]],
) -> ActionOutcome:
    """The line of sight is the last thing that `sense` asks about, so it can be tried afterwards."""
    lines: list[tuple[Vector3, Vector3, Collection[str]]] = []

    def note(eye: Vector3, point: Vector3, ignored: Collection[str]) -> bool:
        lines.append((eye, point, ignored))
        return False

    outcome = sense(args, poses, note)
    return UNSEEN if lines and await is_blocked(*lines[0]) else outcome


class LevelActions:
    """The actions outside a game. They are offered to every world, so that they are known before a game runs."""

    def __init__(self, state: WorkerState) -> None:
        self._state = state

    async def serve(self) -> None:
        async with offering(self._state.context, ACTIONS, self, passive=True):
            await trio.sleep_forever()

    async def perform(self, batch: ActionBatch, starts: list[Start]) -> list[ActionResult]:
        try:
            engine = await self._state.engine_in(batch.world)
        except PieError as failure:
            return [ActionResult(id=start.id, status="failure", error=failure.message) for start in starts]
        if not engine and batch.world != AUTHORED:
            error = f'The scene\'s actions are not registered in the world "{batch.world}" yet.'
            return [ActionResult.defect(start.id, error) for start in starts]
        answer = EngineSensors(self._state.context, engine).answer if engine else self._answer
        return [result_of(start.id, await answer(start)) for start in starts]

    def abandon(self) -> None:
        """Nothing lasts here."""

    async def _answer(self, start: Start) -> ActionOutcome:
        try:
            args = arguments_of(start.action, start.arguments)
        except PieError as error:
            return defect(error.message)
        try:
            return await self._act(start.stamp, args)
        except PieError as error:
            return failure_of(error)

    async def _act(self, stamp: Stamp, args: ActionArguments) -> ActionOutcome:
        """In the level that the tree was started in, open or not."""

        async def is_blocked(eye: Vector3, point: Vector3, ignored: Collection[str]) -> bool:
            ray = CastRay.model_validate({"origin": eye, "to": point}).model_copy(update={"ignore": list(ignored)})
            return (await query_shapes(self._state.level_of(stamp), cast_ray, ray, self._state.geometry)).hit

        if isinstance(args, Distance | CanSee):
            return await _sense_with_awaited_ray(args, Poses(await self._state.level_of(stamp).scene()), is_blocked)
        advice = 'Run the tree in the world "play", or in a playtest'
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f"This action moves objects only in a running game. {advice}.")


class EngineSensors:
    """Distance and sight in an engine's world, for one batch of actions. They share its readings and one deadline."""

    def __init__(self, client: Client, engine: EngineInfo) -> None:
        self._client = client
        self._engine = engine
        self._deadline = trio.current_time() + ANSWER_SECONDS / 2
        self._ids: dict[str, str] = {}
        self._objects: dict[str, SceneObject] = {}

    async def answer(self, start: Start) -> ActionOutcome:
        title = self._engine.title
        try:
            if isinstance(args := arguments_of(start.action, start.arguments), Distance | CanSee):
                return await self._sense(args)
            error = f'{title} has the world "{self._engine.world}", and has not registered {start.action}.'
        except PieError as failure:
            error = failure.message
        except (ValidationError, HierarchyError) as fault:  # An engine's fault must not take this worker down.
            error = f"{title} gave an answer that cannot be used. Run `piehost doctor --scene`. {fault}"
        return ActionOutcome(False, error=error)

    async def _sense(self, args: Distance | CanSee) -> ActionOutcome:
        with trio.move_on_at(self._deadline):
            subject = await self._read(args.object)
            target = await self._read(args.target) if isinstance(args.target, str) else args.target
            by_id = args.model_copy(update={"object": subject, "target": target})
            return await _sense_with_awaited_ray(by_id, Poses(Scene(self._objects.values())), self._is_blocked)
        raise PieError(ErrorCode.ENGINE_BUSY, f"{self._engine.title} did not answer in time.")

    async def _read(self, target: str) -> str:
        """Its id, once it and its ancestors are known."""
        if target not in self._ids:
            found = Inspected.model_validate(await self._call("scene_object_inspect", {"target": target}))
            if found.parent:
                await self._read(found.parent)
            fields = {field: value for field, value in found if field in SceneObject.model_fields}
            self._objects[found.id] = SceneObject.model_construct(order=0, **fields)  # An engine's id is any text.
            self._ids[target] = self._ids[found.id] = found.id
        return self._ids[target]

    async def _is_blocked(self, eye: Vector3, point: Vector3, ignored: Collection[str]) -> bool:
        ray = {"origin": eye, "to": point, "ignore": sorted(ignored)}
        return RayHit.model_validate(await self._call("scene_raycast", ray)).hit

    async def _call(self, name: str, arguments: JsonObject) -> object:
        return await self._client.call(name, arguments | {"world": self._engine.world}, frame=True)
