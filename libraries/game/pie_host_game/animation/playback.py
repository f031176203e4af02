"""One animator in a running game."""

from dataclasses import replace

from pie_contracts import JsonObject
from pie_contracts.world.components import Animator
from pie_contracts.world.frames import FRAMES_A_SECOND
from pie_host_game.animation.locomotion import Locomotion
from pie_host_game.animation.mixer import Layer, Mixer, read_clip
from pie_host_game.physics.plans import moving_kind
from pie_host_game.poses import Poses
from pie_host_world.animated_models import AnimatedModel
from pie_host_world.geometry import Geometry

_STEP_SECONDS = 1 / FRAMES_A_SECOND
_STAND_INS = {
    "idle": ("idle",),
    "walk": ("walk", "run"),
    "run": ("run", "walk"),
    "jump": ("jump", "fall", "run", "walk"),
    "fall": ("fall", "jump", "run", "walk"),
}
"""For each motion, whose clips will do, the best first."""


class Playback:
    """An animator's settings, the model that it found, and its mixer."""

    def __init__(self, model: AnimatedModel, poses: Poses, geometry: Geometry) -> None:
        self.model, self.mixer, self.settings = model, Mixer(), Animator()
        self.is_active = True
        self.nodes: dict[str, int] = {}
        """The objects that it poses, and the node that each stands for."""
        self._poses, self._geometry = poses, geometry
        self._locomotion = Locomotion()
        self._motion_clips: dict[str, str] = {}
        self._gait: str | None = None
        """The motion whose clip `auto` is playing."""
        self._chosen_for: str | None = None
        self._interlude: tuple[str, float] | None = None
        """While another clip plays in place of those of `auto`: the motion and the speed from before it."""

    def attach(self, model: AnimatedModel, *, is_active: bool) -> None:
        """A clip whose nodes have all been destroyed is still no mistake."""
        self.model, self.is_active = replace(model, clips=self.model.clips | model.clips), is_active
        self._locomotion.attach(self._poses, model.root)

    def take(self, new: Animator, old: Animator | None, *, is_own: bool) -> None:
        """Follow an edit of its component. `old` had the present time. Raises for a clip that cannot be played."""
        top = self.mixer.layers[-1]
        name = new.clip and self.model.clip_named(new.clip)
        if not is_own:
            self._motion_clips, self._chosen_for = self.model.motion_clips(new), None
        time = new.time if not old or new.time != old.time else None
        is_replayed = old and old.finished and not new.finished and top.has_ended
        if name != top.clip.name or is_replayed:
            if time is None and new.loop:  # One that is still fading out goes on from where it is.
                time = next((each.time for each in reversed(self.mixer.layers) if each.clip.name == name), None)
            top = Layer(read_clip(self.model, name, self._geometry), new.speed, new.loop)
            self.mixer.start(top, new.fade)
            time = time or 0.0
            if name and not is_own and (old or name not in self._motion_clips.values()):
                speed = self._interlude[1] if self._interlude else (old or new).speed
                self._interlude, self._gait = (self._locomotion.motion, speed), None
        elif old and new.auto and not old.auto:
            self._interlude = None
        self.settings, top.speed, top.loop = new, new.speed, new.loop
        if time is not None:
            top.seek(time or (top.clip.seconds if new.speed < 0 else 0.0))

    def find_nodes(self) -> None:
        """A node that physics moves is left to it."""
        objects, moved = self._poses.scene.objects, self.mixer.rests
        self.nodes = {
            item.id: source.node
            for item in self.model.nodes
            if (source := item.components.source) and source.node in moved
            if moving_kind(objects[item.id]) not in ("dynamic", "character")
        }

    def steer(self, followed: str) -> tuple[JsonObject, bool]:
        """For `auto` and `turn`: the fields of its component to change, and whether it has turned the model."""
        settings, poses, locomotion = self.settings, self._poses, self._locomotion
        locomotion.observe(poses, settings.run_speed)
        root = poses.scene.objects[self.model.root.id]
        if rotation := locomotion.turned(poses, root, settings.forward, followed) if settings.turn else None:
            poses.rotations[root.id] = rotation
        return self._choose(locomotion.motion) if settings.auto else {}, rotation is not None

    def advance(self) -> bool:
        """By one frame. Whether its pose may have changed."""
        settings = self.settings
        if self._gait and settings.auto:
            self.mixer.layers[-1].speed = settings.speed * self._locomotion.pace(self._gait, settings.run_speed)
        return self.mixer.advance(_STEP_SECONDS)

    def _choose(self, motion: str) -> JsonObject:
        top, fields = self.mixer.layers[-1], {}
        if self._interlude:
            began_in, speed = self._interlude
            if motion == began_in if top.loop else not top.has_ended:
                return {}
            self._interlude, fields = None, {"speed": speed}
        elif motion == self._chosen_for:
            return {}
        clips, self._chosen_for = self._motion_clips, motion
        self._gait = gait = next((each for each in _STAND_INS[motion] if each in clips), "idle")
        clip, loop = clips.get(gait), gait != "jump"
        return fields | {"clip": clip, "loop": loop} if fields or (clip, loop) != (top.clip.name, top.loop) else {}
