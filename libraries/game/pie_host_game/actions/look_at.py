"""The action scene.look_at."""

from pie_host_game.actions.actor import Actor
from pie_host_game.actions.catalog import LookAt
from pie_host_game.actions.targets import position_of, target_of
from pie_host_game.game import Game


class TurnMotion:
    """One run of scene.look_at."""

    def __init__(self, game: Game, args: LookAt) -> None:
        self.actor = Actor(game, args.object)
        self._target = target_of(game.poses, args.target)
        self._speed = args.turn_speed

    def advance(self) -> bool:
        """For one frame. True when it is done."""
        self.actor.check_active()
        return self.actor.turn_to(position_of(self._target), self._speed)
