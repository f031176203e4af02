"""What `ctx.walkTo` asks of the game."""

import itertools
import math
from typing import TYPE_CHECKING

from pydantic import Field, ValidationError

from pie_contracts import ErrorCode, JsonObject, PieError
from pie_contracts.errors import explain
from pie_contracts.world.checks import PathOptions, Target
from pie_contracts.world.components import Coordinates
from pie_contracts.world.frames import WorldEvent
from pie_host_game.input.controls import turned_left
from pie_host_game.running import RunningGame
from pie_host_game.scripts.ctx_handlers import Handler
from pie_host_world.names import resolve

if TYPE_CHECKING:  # A playtest that does not walk loads none of it.
    from pie_host_game.navigation.walker import Walker

_KEYS = ["w", "a", "s", "d", "up", "down", "left", "right", "space"]
_LET_GO = {"up": _KEYS, "gamepad": {"leftStick": [0, 0]}}


class WalkTo(PathOptions):
    """The arguments of `ctx.walkTo`."""

    to: Target | Coordinates
    frames: int = Field(default=3600, ge=1)
    wait: int | None = Field(default=None, ge=0)


def _checked(data: object) -> WalkTo:
    try:
        return WalkTo.model_validate(data)
    except ValidationError as error:
        options = ", ".join(str(field.alias) for name, field in WalkTo.model_fields.items() if name != "to")
        usage = f"Use ctx.walkTo(an object or [x, y, z], {{ {options} }})."
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f"{explain(error)} {usage}") from None


class Walks:
    """A playtest's walk. The player has one stick, so a new walk takes the place of any other."""

    def __init__(self, running: RunningGame, monitor: dict[str, Handler]) -> None:
        self._running, self._monitor = running, monitor
        self._numbers = itertools.count(1)
        self._number = self._began = 0
        self._walker: Walker | None = None
        self._pressed: JsonObject | None = None
        self._frames: set[int] = set()
        """Those in which a walk's input arrived, but for its letting go."""

    def has_caused(self, event: WorldEvent) -> bool:
        """Whether it is of a key that a walk pressed or let go."""
        frames = (event.frame,) if event.started else (event.frame, event.frame - 1)
        return event.key in _KEYS and not self._frames.isdisjoint(frames)

    @property
    def handlers(self) -> dict[str, Handler]:
        return {"walkBegin": self._begin, "walkStep": self._step}

    async def _begin(self, data: object) -> int:
        from pie_host_game.navigation.routes import selected, the_player
        from pie_host_game.navigation.walker import Walker

        args, game = _checked(data), self._running.game
        scene = game.poses.flush()
        character = resolve(scene, args.character) if args.character else the_player(scene)
        if not (character and character.components.character_controller):
            raise PieError(ErrorCode.INVALID_ARGUMENTS, "ctx.walkTo needs a player with a characterController.")
        selected(scene, args.avoid, "avoid")
        await self._monitor["asserted"](None)
        self._walker, self._pressed, self._number = None, None, next(self._numbers)
        self._began = self._running.frames.clock.frame
        try:
            target = resolve(scene, args.to) if isinstance(args.to, str) else args.to
        except PieError as error:
            if error.code != ErrorCode.NOT_FOUND or not await self._has_touched(character.id, str(args.to)):
                raise
        else:
            self._walker = Walker(game, character, target, args, frames=args.frames, wait=args.wait)
        return self._number

    async def _has_touched(self, character: str, target: str) -> bool:
        """A pickup may have been taken on the way to another."""
        events = await self._monitor["events"]({"object": target})
        assert isinstance(events, list)
        return any(event.a and event.b and character in (event.a.id, event.b.id) for event in events)

    async def _step(self, number: object) -> JsonObject:
        if number != self._number:
            raise PieError(ErrorCode.INVALID_ARGUMENTS, "Another ctx.walkTo has begun. Put `await` before each.")
        game, walker = self._running.game, self._walker
        try:
            intent = walker and walker.advance(game)
        except PieError as error:
            return {"input": _LET_GO, "failure": {"code": error.code, "message": error.message}}
        if not (walker and intent):
            frames = self._running.frames.clock.frame - self._began
            return {"input": _LET_GO, "arrived": {"frames": frames, "jumps": walker.jumps if walker else 0}}
        self._frames.add(self._running.frames.clock.frame + 1)
        right, back = turned_left(intent.way, -game.controls.heading_of(walker.character))
        most = max(math.hypot(right, back), 1)
        stick = {"leftStick": [max(-1, min(1, each / most)) for each in (right, back)]}
        keys = {"up": _LET_GO["up"]} if self._pressed is None else {}
        before, self._pressed = self._pressed, {"gamepad": stick, "down" if intent.jumps else "up": ["space"]}
        return {"input": None if before == self._pressed else self._pressed | keys}
