"""The mouse, the gamepad and fingers. A mod asks about them in the middle of a hook, so no other mod pays."""

from typing import TYPE_CHECKING

from pie_contracts import JsonObject
from pie_contracts.world.transforms import scaled
from pie_host_game.input.picking import main_lens, pick, pick_past_player
from pie_host_game.input.player_input import is_pointer_locked, pointer_position
from pie_host_game.physics.vectors import plus

if TYPE_CHECKING:
    from pie_host_game.game import Game

ABOUT_DEVICES = "pie:devices"
"""The name of such a question."""
_OPEN_AIM = 100.0
"""How many metres away the aim's point is when it meets nothing."""


def answer_about_devices(game: "Game", question: JsonObject, frames: range) -> JsonObject:
    """`frames` are those that the mod's present turn stands for: a live mod that is late skips some."""
    if "lock" in question:
        game.pointer_lock = bool(question["lock"])
    if "aim" in question:
        return _aim(game)
    return _under_the_pointer(game) if "hit" in question else _state(game, frames)


def _state(game: "Game", frames: range) -> JsonObject:
    player = game.input
    mouse, gamepad, recent = player.mouse, player.gamepad, player.activity_in(frames)
    return {
        "position": pointer_position(game),
        "moved": recent.moved,
        "wheel": recent.wheel,
        "held": {"mouse": sorted(mouse.buttons.held), "gamepad": sorted(gamepad.buttons.held)},
        "pressed": {"mouse": recent.mouse_presses, "gamepad": recent.gamepad_presses},
        "sticks": [gamepad.left_stick, gamepad.right_stick],
        "touches": [[key, *touch.position] for key, touch in player.screen.touches.items()],
        "locked": is_pointer_locked(game),
    }


def _aim(game: "Game") -> JsonObject:
    if not (lens := main_lens(game)):
        return {}
    line = lens.sightline(pointer_position(game))
    picked = pick_past_player(game, line)
    point = picked.point if picked else plus(line.origin, scaled(line.direction, _OPEN_AIM))
    return {"origin": line.origin, "direction": line.direction, "id": picked and picked.whole.id, "point": point}


def _under_the_pointer(game: "Game") -> JsonObject:
    pixel, lens = pointer_position(game), main_lens(game)
    picked = pick(game, pixel, lens, locked=is_pointer_locked(game))
    return {
        "ray": lens and lens.sightline(pixel)[:2],
        "id": picked and picked.whole.id,
        "point": picked and picked.point,
    }
