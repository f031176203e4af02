"""A game's buttons on the screen: which one a press means, and whether a player could make it."""

from pie_contracts import ErrorCode, PieError
from pie_contracts.wording import listing
from pie_contracts.world.components import ScreenButton, ScreenImage
from pie_contracts.world.frames import WorldEvent
from pie_contracts.world.input import NOT_CLICKABLE, SCREEN_HEIGHT, SCREEN_WIDTH
from pie_host_game.input.controls import Pair
from pie_host_game.physics.contacts import touched
from pie_host_world import screen
from pie_host_world.component_index import ComponentIndex, in_use
from pie_host_world.names import find, path_of
from pie_host_world.scene import Scene, SceneObject

_LETTER_WIDTH = 0.55
"""Of the font's size. A game has no fonts, and opens no pictures, so their sizes are guessed."""
_SCREEN = SCREEN_WIDTH, SCREEN_HEIGHT
_PICTURE_SIZE = (128, 128)


def find_button(scene: Scene, target: str) -> SceneObject | None:
    """By its object's id, path or name, or else by its text. Of several, the one that is shown."""
    if (item := find(scene, target)) and item.components.button:
        return item
    buttons = [scene.objects[key] for key in scene.follower(ComponentIndex).having(scene, "button")]
    named = [each for each in buttons if each.name.casefold() == target.casefold()]
    found = named or [each for each in buttons if _label(each).casefold() == target.casefold()]
    found = sorted([each for each in found if not _why_hidden(scene, each)] or found, key=lambda each: each.rank)
    if len(found) > 1 and not _why_hidden(scene, found[0]):
        paths = listing([f'"{path_of(scene, each)}" ({each.id})' for each in found])
        raise PieError(ErrorCode.AMBIGUOUS, f'"{target}" could be the buttons {paths}. Give a path or an id.')
    return found[0] if found else None


def pressable(scene: Scene, target: str) -> SceneObject:
    """The button, if it is shown and not disabled."""
    if not (item := find_button(scene, target)):
        raise PieError(ErrorCode.NOT_FOUND, f'There is no button "{target[:200]}". {shown_buttons(scene)}')
    if why := _why_not_pressable(scene, item):
        raise _refusal(scene, item, why)
    return item


def check_reachable(scene: Scene, item: SceneObject) -> None:
    """Raise unless a player could click this button."""
    button = pressable(scene, item.id).components.button
    assert button
    left, top, width, height = _box(item, button)
    x, y = left + width / 2, top + height / 2
    if not (0 <= x <= SCREEN_WIDTH and 0 <= y <= SCREEN_HEIGHT):
        place = f"its middle is at [{x:.0f}, {y:.0f}] of {SCREEN_WIDTH} by {SCREEN_HEIGHT}"
        raise _refusal(scene, item, f"it is off the screen: {place}. Its `offset` is right and down from its `anchor`")
    if (front := stopping_click(scene, (x, y))) and front.item.id != item.id:
        advice = "Hide that, move one of them with `offset`, or give the button a higher `order`"
        raise _refusal(scene, item, f'it is covered by "{path_of(scene, front.item)}". {advice}')


def stopping_click(scene: Scene, pixel: Pair) -> screen.Shown | None:
    """The button or the image that keeps a click at this place from the world."""
    candidates = {item.id: item for item in [*in_use(scene, "button"), *in_use(scene, "image")]}
    for shown in reversed(screen.stacked(scene, candidates.values())):
        item, part = shown
        stops = isinstance(part, ScreenButton) or (isinstance(part, ScreenImage) and screen.stops_clicks(part))
        if stops and _box(item, part).holds(*pixel):
            return shown
    return None


def press_events(scene: Scene, frame: int, key: str) -> list[WorldEvent]:
    """None if the button has gone, or been hidden or disabled, since it was pressed."""
    if not (item := scene.objects.get(key)) or _why_not_pressable(scene, item):
        return []
    return [WorldEvent(type="button", frame=frame, started=True, a=touched(scene, item))]


def _label(item: SceneObject) -> str:
    return screen.label_of(item, item.components.button) if item.components.button else item.name


def _box(item: SceneObject, part: screen.ScreenPart) -> screen.Box:
    if isinstance(part, ScreenImage):
        return screen.anchored(part, screen.image_size(part, _PICTURE_SIZE, _SCREEN), _SCREEN)
    assert isinstance(part, ScreenButton)
    return screen.anchored(part, screen.button_size(part, len(_label(item)) * _LETTER_WIDTH * part.size), _SCREEN)


def _why_hidden(scene: Scene, item: SceneObject) -> str | None:
    if inactive := next((each for each in scene.lineage(item) if not each.active), None):
        return f'it is hidden, since "{inactive.name}" is not active'
    return None if item.components.button and item.components.button.enabled else "it is hidden, by `enabled: false`"


def _why_not_pressable(scene: Scene, item: SceneObject) -> str | None:
    is_disabled = item.components.button and item.components.button.disabled
    return _why_hidden(scene, item) or ("it is disabled" if is_disabled else None)


def _refusal(scene: Scene, item: SceneObject, why: str) -> PieError:
    return PieError(NOT_CLICKABLE, f'The button "{item.name}" cannot be pressed: {why}. {shown_buttons(scene)}')


def shown_buttons(scene: Scene) -> str:
    names = [f'"{item.name}"' for item in in_use(scene, "button")]
    return f"The screen shows {listing(names)}." if names else "The screen shows no button."
