"""Where `ctx.click` and `ctx.hover` point."""

from typing import TYPE_CHECKING

from pie_contracts import Arguments, ErrorCode, PieError, Vector3
from pie_contracts.world.input import SCREEN_HEIGHT, SCREEN_WIDTH, MouseInput, Pixels
from pie_contracts.world.play import PlayInput
from pie_host_game.input.aiming import Aim, is_on_screen
from pie_host_game.input.player_input import is_pointer_locked
from pie_host_game.input.screen_buttons import check_reachable, find_button, shown_buttons
from pie_host_world.component_index import in_use
from pie_host_world.names import find, resolve

if TYPE_CHECKING:
    from pie_host_game.game import Game


class _Target(Arguments):
    """One of the three is given."""

    object: str = ""
    point: Vector3 | None = None
    pixel: Pixels | None = None


def input_to_point_at(game: "Game", data: object) -> PlayInput:
    target = _Target.model_validate(data)
    if target.pixel:
        return PlayInput(mouse=_at_pixel(game, target.pixel))
    if target.point:
        return PlayInput(mouse=Aim(game).at_point(target.point))
    scene = game.poses.flush()
    item = find(scene, target.object)
    if (not item or item.components.button) and (button := find_button(scene, target.object)):
        check_reachable(scene, button)
        return PlayInput(button=button.id)
    try:
        item = resolve(scene, target.object)
    except PieError as error:
        buttons = f" {shown_buttons(scene)}" if in_use(scene, "button") else ""
        raise PieError(error.code, error.message + buttons, error.details) from None
    return PlayInput(mouse=Aim(game).at_object(item))


def _at_pixel(game: "Game", pixel: tuple[float, float]) -> MouseInput:
    if not is_on_screen(pixel) or 0 < max(pixel) < 1:
        screen = f"pixels from the top left of {SCREEN_WIDTH} by {SCREEN_HEIGHT}, so the centre is [640, 360]"
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f"A place on the screen is in {screen}.")
    if is_pointer_locked(game) and pixel != (SCREEN_WIDTH / 2, SCREEN_HEIGHT / 2):
        advice = "Turn with ctx.moveMouse(dx, dy) and use ctx.click(), or give an object's name."
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f"The pointer is locked at the centre. {advice}")
    return MouseInput(position=pixel)
