"""What `scene_runtime` exposes: a small tree of plain values and methods. No Python attribute is reachable."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, JsonValue, ValidationError, validate_call

from pie_contracts import ErrorCode, PieError, Vector3
from pie_contracts.errors import did_you_mean, explain
from pie_contracts.world.components import MAX_SPEED, RigidBody
from pie_contracts.world.frames import FRAMES_A_SECOND, WorldInfo
from pie_contracts.world.keys import key_named
from pie_contracts.world.play import (
    RUNTIME_CALL_FAILED,
    RUNTIME_MEMBER_NOT_CALLABLE,
    RUNTIME_PATH_NOT_FOUND,
    UseRuntime,
)
from pie_contracts.world.transforms import tidy
from pie_host_game.poses import mover_of
from pie_host_world.names import path_of, resolve
from pie_host_world.scene import Scene
from pie_host_world.transforms import WorldSpace

if TYPE_CHECKING:  # The scene worker uses this for its level, and loads no physics.
    from pie_host_game.game import Game

_MAX_NAMES = 1_000
_Number = Annotated[float, Field(ge=-1e6, le=1e6)]
_Bounded = tuple[_Number, _Number, _Number]


@dataclass(frozen=True)
class _Method:
    """A member that can be called."""

    usage: str
    function: Callable[..., object]


class _Objects(Mapping[str, object]):
    """The scene's objects: listed by name, and found by name, id or path."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene

    def __getitem__(self, target: str) -> object:
        try:
            item = resolve(self._scene, target)
        except PieError as error:
            if error.code == ErrorCode.NOT_FOUND:
                raise KeyError(target) from None
            raise
        return item.wire() | {
            "path": path_of(self._scene, item),
            "worldPosition": WorldSpace(self._scene).position(item),
        }

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(item.name for item in self._scene.objects.values()))

    def __len__(self) -> int:
        return sum(1 for _ in self)


def use_runtime(request: UseRuntime, info: WorldInfo, scene: Scene, game: "Game | None") -> JsonValue:
    """The authored world has no `game`, and so nothing that can be called."""
    root: dict[str, object] = {"time": info.wire() | {"deltaTime": 1 / FRAMES_A_SECOND}, "scene": _Objects(scene)}
    if game:
        root |= {"input": _input(game), "physics": _physics(game, scene)}
    try:
        node = _find(root, request.path)
    except PieError as error:
        if request.op == "has" and error.code == RUNTIME_PATH_NOT_FOUND:
            return False
        raise
    match request.op:
        case "has":
            return True
        case "members":
            return _plain(_names(node))
        case "get":
            return _plain(node)
        case "call":
            return _plain(_call(node, request))


def _input(game: "Game") -> dict[str, object]:
    held = game.input.held

    def is_down(key: str) -> bool:
        return key_named(key) in held

    return {"held": sorted(held), "isDown": _Method("(key)", is_down)}


def _physics(game: "Game", scene: Scene) -> dict[str, object]:
    def set_gravity(gravity: _Bounded) -> None:
        game.gravity = gravity

    def apply_impulse(target: str, impulse: _Bounded) -> Vector3:
        item = resolve(scene, target)
        body = mover_of(item)
        if not (isinstance(body, RigidBody) and body.enabled and body.type == "dynamic"):
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f'"{item.name}" has no dynamic rigid body.')
        velocity = tidy([old + push / body.mass for old, push in zip(body.velocity, impulse, strict=True)])
        if max(map(abs, velocity)) > MAX_SPEED:
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f"That is over {MAX_SPEED:g} metres a second.")
        game.set_velocity(item, velocity)
        return velocity

    def ray(origin: _Bounded, to: _Bounded, *ignore: str) -> object:
        hit = game.physics and game.physics.ray(origin, to, {resolve(scene, target).id for target in ignore})
        return hit and {"id": hit.id, "name": scene.objects[hit.id].name, "distance": round(hit.distance, 6)}

    return {
        "gravity": game.gravity,
        "touching": [event.wire() for event in game.physics.contacts.current()] if game.physics else [],
        "setGravity": _Method("([x, y, z])", set_gravity),
        "applyImpulse": _Method("(target, [x, y, z])", apply_impulse),
        "ray": _Method("([x, y, z], [x, y, z], ...ignore)", ray),
    }


def _find(node: object, path: str) -> object:
    steps = path.split(".") if path else []
    while steps:
        members = _members(node)
        # An object's name may itself have dots, as Blender's "Cube.001" has.
        longest = len(steps) if isinstance(node, _Objects) else 1
        length = next((count for count in range(longest, 0, -1) if ".".join(steps[:count]) in members), 0)
        if not length:
            names = _names(node)
            hint = did_you_mean(steps[0], names) or f" There are: {', '.join(names[:20]) or 'none'}."
            raise PieError(RUNTIME_PATH_NOT_FOUND, f'There is no "{steps[0]}" in the path "{path}".{hint}')
        node, steps = members[".".join(steps[:length])], steps[length:]
    return node


def _members(node: object) -> Mapping[str, object]:
    if isinstance(node, list | tuple):
        return {str(place): item for place, item in enumerate(node)}
    return node if isinstance(node, Mapping) else {}


def _names(node: object) -> list[str]:
    return list(_members(node))[:_MAX_NAMES]


def _call(node: object, request: UseRuntime) -> object:
    if not isinstance(node, _Method):
        raise PieError(RUNTIME_MEMBER_NOT_CALLABLE, f'"{request.path}" is a value, not a method. Read it with `get`.')
    try:
        return validate_call(node.function)(*request.args)
    except ValidationError as error:
        problem = f"Its arguments are wrong. {explain(error)}"
    except PieError as error:
        problem = error.message
    raise PieError(RUNTIME_CALL_FAILED, f"{request.path}{node.usage} failed. {problem}")


def _plain(node: Any) -> JsonValue:
    if isinstance(node, _Method):
        return f"method{node.usage}"
    if isinstance(node, _Objects):
        return _plain(_names(node))
    if isinstance(node, dict):
        return {name: _plain(member) for name, member in node.items()}
    if isinstance(node, list | tuple):
        return [_plain(item) for item in node]
    value: JsonValue = node
    return value
