"""Distance and sight in a world that an engine has, found through the scene's own tools."""

import trio
from pydantic import ValidationError

from pie_contracts import ErrorCode, PieError, Vector3
from pie_contracts.bus.engines import EngineInfo
from pie_contracts.model import JsonObject
from pie_contracts.workers.trees import ANSWER_SECONDS, ActionResult, ActionStart
from pie_contracts.world.scene import Inspected, RayHit
from pie_host_game.actions.catalog import CanSee, Distance, arguments_of
from pie_host_game.actions.sensors import sense
from pie_host_game.poses import Poses
from pie_host_world.scene import HierarchyError, Scene, SceneObject
from pie_sdk import Client


class EngineSensors:
    """Answers one batch of actions, which share what it has read and one deadline."""

    def __init__(self, client: Client, engine: EngineInfo) -> None:
        self._client = client
        self._engine = engine
        self._deadline = trio.current_time() + ANSWER_SECONDS / 2
        self._ids: dict[str, str] = {}
        self._objects: dict[str, SceneObject] = {}

    async def answer(self, start: ActionStart) -> ActionResult:
        title = self._engine.title
        try:
            if isinstance(args := arguments_of(start), Distance | CanSee):
                return await self._sense(start.id, args)
            error = f'{title} has the world "{self._engine.world}", and has not registered {start.action}.'
        except PieError as failure:
            error = failure.message
        except (ValidationError, HierarchyError) as fault:  # An engine's fault must not take this worker down.
            error = f"{title} gave an answer that cannot be used. Run `piehost doctor --scene`. {fault}"
        return ActionResult(id=start.id, status="failure", error=error)

    async def _sense(self, run: int, args: Distance | CanSee) -> ActionResult:
        with trio.move_on_at(self._deadline):
            subject = await self._read(args.object)
            target = await self._read(args.target) if isinstance(args.target, str) else args.target
            by_id = args.model_copy(update={"object": subject, "target": target})
            return await sense(run, by_id, Poses(Scene(self._objects.values())), self._is_blocked)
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

    async def _is_blocked(self, eye: Vector3, point: Vector3, ignored: set[str]) -> bool:
        ray = {"origin": eye, "to": point, "ignore": sorted(ignored)}
        return RayHit.model_validate(await self._call("scene_raycast", ray)).hit

    async def _call(self, name: str, arguments: JsonObject) -> object:
        return await self._client.call(name, arguments | {"world": self._engine.world}, frame=True)
