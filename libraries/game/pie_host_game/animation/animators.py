"""All the animators of one game.

A frame only moves their clocks on, and marks the nodes that they move as unread. A node is sampled when someone reads
its pose: physics in every frame if a collider hangs on it, and otherwise a mod, a tool or a viewer. A pose depends
only on the clocks, so the game is the same whoever looks.
"""

from collections.abc import Callable, Collection, Iterable
from typing import TYPE_CHECKING, cast

from pie_contracts import JsonObject, PieError, Vector3
from pie_contracts.errors import Failure
from pie_contracts.world.components import Animator
from pie_host_game.animation.mixer import with_weights
from pie_host_game.animation.playback import Playback
from pie_host_game.physics.plans import moving_kind
from pie_host_world.animated_models import Branch
from pie_host_world.quick_copies import copy_of
from pie_host_world.scene import ObjectChanges, Scene, SceneObject

if TYPE_CHECKING:
    from pie_host_game.game import Game


class Animators:
    """It plays each enabled animator, and is the `Sampler` of the game's poses."""

    def __init__(self, game: "Game", notify: Callable[[str], None]) -> None:
        self.failure: Failure | None = None
        """For the first that could not play."""
        self.nodes: dict[str, Playback] = {}
        """By the id of each object that one poses."""
        self._game, self._poses, self._notify = game, game.poses, notify
        self._playing: dict[str, Playback] = {}
        self._reported: set[str] = set()
        self._moving: list[Playback] = []
        self._moved: set[str] = set()
        """The nodes of `_moving`, which is mostly the same from frame to frame."""
        self._is_editing = False
        game.poses.sampler = self

    def start(self, keys: Iterable[str]) -> None:
        """For the objects that the level came with."""
        for key in sorted(keys, key=self._rank):
            self._update(key, None, is_moved=True)

    def step(self) -> None:
        """Before physics, so that colliders move with their nodes."""
        moving = []
        for key, playback in list(self._playing.items()):
            if not playback.is_active:
                continue
            if playback.settings.auto or playback.settings.turn:
                fields, has_turned = playback.steer(self._game.cameras.character if self._game.cameras else "")
                if has_turned:
                    self._game.moved(playback.model.root.id)
                if fields:
                    self._set(key, fields | {"finished": False})
            if playback.advance():
                moving.append(playback)
            if (has_ended := playback.mixer.layers[-1].has_ended) != playback.settings.finished:
                self._set(key, {"finished": has_ended})
        if moving != self._moving:
            self._moving, self._moved = moving, {key for playback in moving for key in playback.nodes}
        self._mark(self._moved)

    def follow(self, changes: ObjectChanges) -> None:
        """After an edit."""
        scene, edited, moved = self._poses.scene, dict[str, Animator | None](), set[str]()
        for key, (before, after) in changes.items():
            old, new = _animator_of(before), _animator_of(after)
            if old != new:
                edited[key] = old
            if _standing(before) != _standing(after):
                nearby = [item.parent for item in (before, after) if item and item.parent in scene.objects]
                family = [each for parent in nearby for each in scene.lineage(scene.objects[parent])]
                family += scene.subtree(after) if before and after else ()
                moved.update(item.id for item in family if item.components.animator)
        for key in sorted(edited.keys() | moved, key=self._rank):
            self._update(key, edited.get(key, _animator_of(scene.objects.get(key))), is_moved=key in moved)

    def sample(self, keys: Iterable[str]) -> None:
        poses = self._poses
        overlays = {"translation": poses.positions, "rotation": poses.rotations, "scale": poses.scales}
        for key in keys:
            playback = self.nodes[key]
            for path, value in playback.mixer.pose_of(playback.nodes[key]).items():
                if path != "weights":
                    overlays[path][key] = cast(Vector3, value)
                elif (item := poses.scene.objects.get(key)) and getattr(item.components.morph, path, None) != value:
                    poses.scene.set_pose(with_weights(item, value))

    def show_times(self, only: Collection[str] | None) -> None:
        scene = self._poses.scene
        for key in self._playing if only is None else self._playing.keys() & only:
            item, time = scene.objects[key], round(self._playing[key].mixer.layers[-1].time, 6)
            if (animator := item.components.animator) and animator.time != time:
                scene.set_pose(item.with_components(animator=copy_of(animator, time=time)))

    def _update(self, key: str, old: Animator | None, *, is_moved: bool) -> None:
        """`is_moved` if its model, or what is above it, may have changed."""
        scene, playback = self._poses.scene, self._playing.get(key)
        if playback:
            self._release(playback)
        item = scene.objects.get(key)
        if not (item and (animator := item.components.animator) and animator.enabled):
            self._playing.pop(key, None)
            return
        try:
            if is_moved or not playback:
                if not (found := self._attached(item, animator, playback)):
                    self._playing.pop(key, None)
                    return
                playback, old = found, old if found is playback else None
            playback.take(animator, old, is_own=self._is_editing)
        except PieError as error:
            self._playing.pop(key, None)
            self._report(error)
            return
        self._playing[key] = playback
        playback.find_nodes()
        self.nodes |= dict.fromkeys(playback.nodes, playback)
        self._mark(playback.nodes.keys())

    def _attached(self, item: SceneObject, animator: Animator, playback: Playback | None) -> Playback | None:
        """The same one, if its model is the same. To lose a model in play, as when it is destroyed, is no fault."""
        scene, geometry = self._poses.scene, self._game.geometry
        if not (model := (branch := Branch(scene, item)).model(geometry)):
            if (animator.clip or animator.auto) and not (playback or item.id in self._reported):
                raise branch.nothing_to_play()
            self._reported.add(item.id)
            return None
        if not playback or (playback.model.asset, playback.model.root.id) != (model.asset, model.root.id):
            playback = Playback(model, self._poses, geometry)
        playback.attach(model, is_active=scene.is_active(item))
        return playback

    def _release(self, playback: Playback) -> None:
        """Its nodes keep the pose that they have now."""
        own = [key for key in playback.nodes if self.nodes.get(key) is playback]
        self._poses.read_in(own)
        for key in own:
            del self.nodes[key]
        self._moving, self._moved = [], set()

    def _mark(self, keys: Collection[str]) -> None:
        if keys:
            self._poses.unread.update(keys)
            self._poses.changed(keys)
            if self._game.physics:
                self._game.physics.moved(keys)

    def _set(self, key: str, fields: JsonObject) -> None:
        """As an edit, so that mods and viewers hear of it."""

        def edit(scene: Scene, _changes: ObjectChanges) -> None:
            item = scene.objects[key]
            assert item.components.animator
            scene.put({key: item.with_components(animator=copy_of(item.components.animator, **fields))})

        self._is_editing = True
        try:
            self._game.change(edit, [key])
        finally:
            self._is_editing = False

    def _rank(self, key: str) -> tuple[int, str]:
        return item.rank if (item := self._poses.scene.objects.get(key)) else (-1, key)

    def _report(self, error: PieError) -> None:
        self.failure = self.failure or error.failure()
        if error.message not in self._reported:
            self._reported.add(error.message)
            self._notify(error.message)


def _animator_of(item: SceneObject | None) -> Animator | None:
    return item.components.animator if item else None


def _standing(item: SceneObject | None) -> object:
    """What decides which nodes an animator has, and what carries them."""
    return item and (item.parent, item.active, moving_kind(item), item.components.animator is None)
