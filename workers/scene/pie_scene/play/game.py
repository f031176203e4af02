"""A throwaway copy of a level, and what one frame does to it. It is never journaled or saved."""

import hashlib
import itertools
from collections.abc import Callable, Sequence
from typing import TypeVar

from pie_contracts.frames import WorldEvent
from pie_contracts.scene import SceneResult
from pie_scene.play.keys import Keyboard
from pie_scene.play.poses import Poses, Watch
from pie_scene.scene import Changes, Scene
from pie_sdk import Call

R = TypeVar("R", bound=SceneResult)


class Game:
    def __init__(self, name: str, level: Scene) -> None:
        scene, numbers = level.copy(), itertools.count(1)
        scene.new_id = lambda: f"{next(numbers):012x}"
        self.name = name
        self.keyboard = Keyboard()
        self.poses = Poses(scene)

    async def scene(self) -> Scene:
        return self.poses.flush()

    async def change(self, call: Call, edit: Callable[[Scene, Changes], R]) -> R:
        scene = self.poses.flush()
        with scene.transaction() as changes:
            result = edit(scene, changes)
        self.poses.changed(changes)
        return self.with_notices(result)

    def with_notices(self, result: R) -> R:
        result.world = self.name
        return result

    def pose(self, watch: Watch, added: Sequence[str], packed: bytes) -> None:
        self.poses.write(watch, added, packed)

    def step(self, frame: int) -> list[WorldEvent]:
        strokes = self.keyboard.advance()
        return [WorldEvent(type="key", frame=frame, started=pressed, key=key) for key, pressed in strokes]


def state_hash(scene: Scene) -> str:
    digest = hashlib.sha256()
    for item in sorted(scene.objects.values(), key=lambda item: item.rank):
        digest.update(item.model_dump_json(exclude_defaults=True).encode())
    return digest.hexdigest()[:32]
