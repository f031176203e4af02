"""The one place where a game takes in its input, and turns it into a frame's events."""

from collections import deque
from typing import TYPE_CHECKING

from pie_contracts import ErrorCode, PieError
from pie_contracts.world.components import ScreenButton
from pie_contracts.world.frames import FRAMES_A_SECOND, WorldEvent
from pie_contracts.world.input import SCREEN_CENTER
from pie_contracts.world.keys import key_named
from pie_contracts.world.play import PlayInput
from pie_host_game.cameras.lens import main_camera
from pie_host_game.input.activity import Activity
from pie_host_game.input.buttons import MAX_QUEUED, Buttons, Stroke
from pie_host_game.input.controls import Controls, Pair, keys_of, walk_of
from pie_host_game.input.gamepad import Gamepad
from pie_host_game.input.input_log import InputLog
from pie_host_game.input.mouse import Mouse
from pie_host_game.input.picking import click_event
from pie_host_game.input.screen_buttons import press_events, stopping_click
from pie_host_game.input.touch_screen import TouchScreen
from pie_host_world.component_index import in_use
from pie_host_world.references import readable_target

if TYPE_CHECKING:
    from pie_host_game.game import Game

_IDLE = Activity()


class PlayerInput:
    """Every device of the player's. What is queued arrives at the start of a frame. It outlasts a level."""

    def __init__(self) -> None:
        self.keyboard = Buttons()
        self.mouse = Mouse()
        self.gamepad = Gamepad()
        self.screen = TouchScreen(self.mouse)
        self.held: set[str] = set()
        """The keys that are down, and those that a gamepad or a finger stands in for."""
        self.controls = Controls()
        self._history: deque[tuple[int, Activity]] = deque(maxlen=FRAMES_A_SECOND)
        """By frame, for those that had any."""
        self._waiting: deque[PlayInput] = deque()
        """For the mouse, the gamepad and fingers. In order, so that a click lands where the pointer then was."""
        self._stand_ins: set[str] = set()
        self.log: InputLog | None = None
        self._unlogged: list[PlayInput] = []
        self._pressed: deque[tuple[str, bool]] = deque()
        """The ids of buttons on the screen, and whether to log each. One arrives a frame: it may hide the next."""
        self._past_ui = False
        """A page lays the UI out for its own window, and so knows best what a click has met."""

    def queue(self, given: PlayInput, *, is_players: bool = True) -> None:
        """All of it, or else none, and it raises. Its `button` must be an id."""
        has_more_than_keys = given.mouse or given.gamepad or given.touches is not None
        if (has_more_than_keys or given.button) and len(self._waiting) + len(self._pressed) >= MAX_QUEUED:
            raise PieError(ErrorCode.TOO_LARGE, f"Only {MAX_QUEUED} inputs can wait. Run some frames first.")
        self.keyboard.press(*([key_named(name) for name in names] for names in (given.down, given.up, given.tap)))
        if has_more_than_keys:
            self._waiting.append(given)
        if given.button:
            self._pressed.append((given.button, is_players))
        if self.log and is_players and len(self._unlogged) < MAX_QUEUED * 2:
            self._unlogged.append(given.model_copy(update={"button": None}))

    def advance(self, game: "Game", frame: int) -> list[WorldEvent]:
        """Begin a frame. Its events are keys, then clicks, and then a button."""
        events: list[WorldEvent] = []
        activity = _IDLE
        if self._unlogged and self.log:
            for given in self._unlogged:
                self.log.add(frame, given)
            self._unlogged.clear()
        if self._waiting or self.mouse.buttons.queue or self.gamepad.buttons.queue:
            self._history.append((frame, activity := self._take_devices(game)))
        if activity is not _IDLE or self.keyboard.queue:
            events = [WorldEvent(type="key", frame=frame, started=down, key=key) for key, down in self._change_keys()]
        if game.cameras and not game.paused:
            game.cameras.turn(activity.looked, self.gamepad.right_stick)
        for position in activity.clicks:
            locked = is_pointer_locked(game)
            if locked or self._past_ui or not (front := stopping_click(game.poses.scene, position)):
                events.append(click_event(game, frame, position, locked=locked))
            elif isinstance(front.part, ScreenButton):
                self._pressed.append((front.item.id, False))
        if self._pressed:
            events += self._press(game, frame)
        return events

    def _press(self, game: "Game", frame: int) -> list[WorldEvent]:
        """A press is logged only as it arrives, since a replay would be refused one that was dropped."""
        scene, (key, is_logged) = game.poses.scene, self._pressed.popleft()
        if (events := press_events(scene, frame, key)) and is_logged and self.log:
            self.log.add(frame, PlayInput(button=readable_target(scene, key)))
        return events

    def activity_in(self, frames: range) -> Activity:
        total = Activity()
        for frame, activity in self._history:
            if frame in frames:
                total.add(activity)
        return total

    def _take_devices(self, game: "Game") -> Activity:
        """Up to the first input that changes a mouse button or a finger. Any more wait, so that each lasts a frame."""
        mouse, gamepad, locked = self.mouse, self.gamepad, is_pointer_locked(game)
        activity = mouse.activity = Activity()
        mouse.change_buttons()  # The end of a tap.
        while self._waiting and not (mouse.buttons.queue or activity.mouse_presses):
            given = self._waiting.popleft()
            if given.mouse or given.touches is not None:
                self._past_ui = given.past_ui
            if given.mouse:
                mouse.take(given.mouse, locked=locked)
            if given.gamepad:
                gamepad.take(given.gamepad)
            if given.touches is not None and self.screen.take(given.touches, walking=_has_walker(game)):
                break
        if not activity.mouse_presses:
            mouse.change_buttons()
        activity.gamepad_presses = [button for button, down in gamepad.buttons.advance() if down]
        return activity

    def _change_keys(self) -> list[Stroke]:
        before, strokes = self._stand_ins, self.keyboard.advance()
        stick = self.screen.stick or (self.gamepad.left_stick if any(self.gamepad.left_stick) else None)
        pressed = self.gamepad.keys | self.screen.keys
        self._stand_ins = pressed | keys_of(stick) if stick else pressed
        strokes = [stroke for stroke in strokes if stroke[0] not in before]
        strokes += [(key, key not in before) for key in sorted((before ^ self._stand_ins) - self.keyboard.held)]
        self.held = self.keyboard.held | self._stand_ins
        self.controls = Controls(stick or walk_of(self.held), "space" in self.held)
        return strokes


def is_pointer_locked(game: "Game") -> bool:
    """Whether the game wants it so. A paused game does not, nor by its camera's say one that shows a button."""
    if game.paused or game.pointer_lock is not None:
        return bool(game.pointer_lock and not game.paused)
    scene = game.poses.scene
    if not ((item := main_camera(scene)) and (camera := item.components.camera)):
        return False
    wanted = camera.first_person if camera.lock_pointer is None else camera.lock_pointer
    return wanted and not in_use(scene, "button")


def pointer_position(game: "Game") -> Pair:
    return SCREEN_CENTER if is_pointer_locked(game) else game.input.mouse.position


def _has_walker(game: "Game") -> bool:
    characters = (item.components.character_controller for item in in_use(game.poses.scene, "characterController"))
    return any(character and character.keys for character in characters)
