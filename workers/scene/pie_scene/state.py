"""What the scene worker's tools share: the level that is open, and the copies of it that are running."""

from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from pie_contracts import PieError, Stamp
from pie_contracts.bus.wire import AUTHORED
from pie_contracts.world.frames import PLAY, WORLD_ENDED
from pie_contracts.world.scene import SceneResult
from pie_host_process import tasks
from pie_host_project.files.journaled_writes import Ledger
from pie_host_project.files.read_tracking import SeenFiles
from pie_host_world.geometry import Geometry
from pie_host_world.scene import Scene, SceneEdit
from pie_scene.levels.level import Level
from pie_scene.levels.prefabs import Prefabs
from pie_scene.levels.project_levels import Levels
from pie_scene.play.worlds import CopiedWorld
from pie_sdk import Call, Context

R = TypeVar("R", bound=SceneResult)


class World(Protocol):
    changed: tasks.Changes
    """Announced after each edit and each frame."""

    async def scene(self) -> Scene:
        """It is good until the caller's next await."""

    async def change(self, call: Call, edit: SceneEdit[R]) -> R:
        """Run `edit` in a transaction."""

    def with_notices(self, result: R) -> R:
        """Every result passes through this, which also names its world."""


@dataclass
class Stage:
    context: Context
    ledger: Ledger
    seen: SeenFiles
    levels: Levels
    prefabs: Prefabs
    geometry: Geometry
    copies: dict[str, CopiedWorld] = field(default_factory=dict)

    @property
    def level(self) -> Level:
        """The one that is open."""
        return self.levels.current

    @property
    def level_name(self) -> str:
        return self.levels.current.name

    def level_of(self, stamp: Stamp) -> Level:
        """The one that this work is in, which a person may have left since."""
        return self.levels.for_work(stamp.level)

    def world(self, call: Call) -> World:
        return self.level_of(call.stamp) if call.stamp.world == AUTHORED else self.copy(call.stamp.world)

    def copy(self, name: str) -> CopiedWorld:
        if name not in self.copies:
            running = ", ".join([AUTHORED, *self.copies])
            advice = " play_start starts it." if name == PLAY else ""
            raise PieError(WORLD_ENDED, f'The world "{name[:100]}" is not running. There are: {running}.{advice}')
        return self.copies[name]
