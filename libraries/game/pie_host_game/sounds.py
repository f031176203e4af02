"""The sounds of a running game. Nothing here makes a noise: it is a record that viewers play and playtests read."""

import itertools
from collections import deque
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from pie_contracts import ErrorCode, PieError
from pie_contracts.world.components import Audio
from pie_contracts.world.frames import FRAMES_A_SECOND, MAX_UNREAD_EVENTS, WorldEvent
from pie_contracts.world.sounds import ChangeSound, PlaySound, Sound, SoundUpdate
from pie_host_game.clock import FrameClock
from pie_host_game.physics.contacts import touched
from pie_host_world.names import resolve
from pie_host_world.scene import ObjectChanges, SceneObject
from pie_host_world.transforms import WorldSpace

if TYPE_CHECKING:
    from pie_host_game.game import Game

MAX_LOOPS = 256
_KEPT_EFFECTS = 256
"""Those that can still be changed. An older one can only be stopped by its id."""
_KEPT_NEWS = 2048
_FRESH_FRAMES = FRAMES_A_SECOND // 2


class _News(NamedTuple):
    """A sound began or changed, or with none, stopped."""

    id: int
    sound: Sound | None
    is_start: bool = False


class Sounds:
    """Those that code has started, and those of `audio` components. It does nothing in a frame."""

    _game: "Game"
    _has_audio: bool
    """An object of this level has had the component."""

    def __init__(self, clock: FrameClock, game: "Game") -> None:
        self.events: deque[WorldEvent] = deque(maxlen=MAX_UNREAD_EVENTS)
        """Each start, in any level. They are not among a frame's events, and so wake no mod."""
        self.lost_until = -1
        """The last frame of which an event has been dropped."""
        self._clock = clock
        self._ids = itertools.count(1)
        self._loops: dict[int, Sound] = {}
        self._effects: dict[int, Sound] = {}
        self._of_objects: dict[str, tuple[Audio, Sound]] = {}
        self._news: deque[_News] = deque(maxlen=_KEPT_NEWS)
        self._told = 0
        """How much news there has ever been."""
        self.enter(game)

    def enter(self, game: "Game") -> None:
        """A level has been loaded, which ends the loops of the last. The effect that led up to it is still heard."""
        for sound in self._lasting():
            self._stop(sound.id)
        self._of_objects.clear()
        self._game, game.on_edit = game, self._edited
        speakers = [key for key, item in game.poses.scene.objects.items() if item.components.audio]
        self._has_audio = bool(speakers)
        self._follow_audio(speakers)

    def play(self, request: PlaySound) -> int:
        item = resolve(self._game.poses.scene, request.object) if request.object else None
        place = (request.path, item.id if item else request.position)
        for old in self._loops.values() if request.loop else ():
            if (old.path, old.object or old.position) == place:
                self.change(ChangeSound(id=old.id, volume=request.volume, pitch=request.pitch))
                return old.id
        if request.loop and len(self._loops) >= MAX_LOOPS:
            raise PieError(ErrorCode.TOO_LARGE, f"{MAX_LOOPS} sounds are looping already. Stop some first.")
        sound = self._start(request, item, is_spatial=True)
        (self._loops if sound.loop else self._effects)[sound.id] = sound
        if len(self._effects) > _KEPT_EFFECTS:
            del self._effects[next(iter(self._effects))]
        return sound.id

    def change(self, request: ChangeSound) -> None:
        known = self._loops | self._effects
        for key in known if request.id is None else [request.id]:
            if request.path and not (key in known and known[key].path == request.path):
                continue
            if request.stop:
                self._stop(key)
            elif sound := known.get(key):
                (self._loops if sound.loop else self._effects)[key] = self._tuned(sound, request.volume, request.pitch)

    def news(self, since: int | None) -> tuple[int, SoundUpdate | None]:
        """For a viewer that has had so much of it, or is new. The number is for its next call."""
        if since == self._told or not self._told:
            return self._told, None
        lasting, fresh_from = {sound.id: sound for sound in self._lasting()}, self._clock.frame - _FRESH_FRAMES
        if since is None or self._told - since > len(self._news):
            fresh = [sound for sound in self._effects.values() if sound.frame >= fresh_from]
            return self._told, SoundUpdate(frame=self._clock.frame, reset=True, started=[*lasting.values(), *fresh])
        unread = list(itertools.islice(reversed(self._news), self._told - since))[::-1]
        new, update = {each.id for each in unread if each.is_start}, SoundUpdate(frame=self._clock.frame)
        for key, sound in {each.id: each.sound for each in unread}.items():
            if not sound:
                update.stopped.append(key)
            elif key not in new:
                update.changed.append(sound)
            elif key in lasting or sound.frame >= fresh_from:
                update.started.append(sound)
        return self._told, update

    def _lasting(self) -> list[Sound]:
        return [*self._loops.values(), *(sound for _, sound in self._of_objects.values())]

    def _edited(self, changes: ObjectChanges) -> None:
        self._has_audio = self._has_audio or any(after and after.components.audio for _, after in changes.values())
        if not (self._has_audio or self._loops):
            return
        scene, affected = self._game.poses.scene, dict[str, None]()
        for key, (before, after) in changes.items():
            if not (before and after) or before.components.audio != after.components.audio:
                affected[key] = None
            if before and after and (before.active, before.parent) != (after.active, after.parent):
                affected |= dict.fromkeys(item.id for item in scene.subtree(after))
        self._follow_audio(affected)
        for sound in list(self._loops.values()) if affected else ():
            if sound.object and sound.object in affected and not self._active(sound.object):
                self._stop(sound.id)

    def _follow_audio(self, keys: Iterable[str]) -> None:
        objects = self._game.poses.scene.objects
        for key in keys:
            audio = objects[key].components.audio if key in objects else None
            if not (audio and audio.enabled and audio.path and self._active(key)):
                audio = None
            old, sound = self._of_objects.pop(key, (None, None))
            if old and sound and audio and _identity(old) == _identity(audio):
                self._of_objects[key] = audio, self._tuned(sound, audio.volume, audio.pitch)
                continue
            if sound:
                self._stop(sound.id)
            if audio:
                self._of_objects[key] = audio, self._start(audio, objects[key], is_spatial=audio.spatial)

    def _active(self, key: str) -> bool:
        scene = self._game.poses.scene
        return key in scene.objects and scene.is_active(scene.objects[key])

    def _start(self, given: PlaySound | Audio, item: SceneObject | None, *, is_spatial: bool) -> Sound:
        poses, frame = self._game.poses, self._clock.frame
        position = given.position if isinstance(given, PlaySound) else None
        if item and is_spatial:
            scene = poses.flush([above.id for above in poses.scene.lineage(item)])
            position = WorldSpace(scene).position(scene.objects[item.id])
        values = {"path": given.path, "frame": frame, "volume": given.volume, "pitch": given.pitch, "loop": given.loop}
        place = {"position": position, "object": item and item.id, "range": given.range}
        sound = Sound.model_validate(values | place | {"id": next(self._ids)})
        if len(self.events) == MAX_UNREAD_EVENTS:
            self.lost_until = self.events[0].frame
        source = {"a": item and touched(poses.scene, item), "point": position}
        self.events.append(WorldEvent.model_validate(values | source | {"type": "sound", "started": True}))
        self._tell(_News(sound.id, sound, is_start=True))
        return sound

    def _tuned(self, sound: Sound, volume: float | None, pitch: float | None) -> Sound:
        tuned = sound.model_copy(
            update={"volume": sound.volume if volume is None else volume, "pitch": pitch or sound.pitch}
        )
        if tuned != sound:
            self._tell(_News(sound.id, tuned))
        return tuned

    def _stop(self, key: int) -> None:
        self._loops.pop(key, None)
        self._effects.pop(key, None)
        self._tell(_News(key, None))

    def _tell(self, news: _News) -> None:
        self._news.append(news)
        self._told += 1


def _identity(audio: Audio) -> object:
    """A change of any of these begins it again."""
    return audio.path, audio.loop, audio.spatial, audio.range
