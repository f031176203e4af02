"""What changes in every frame of a game."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from pie_contracts import ErrorCode, JsonObject, PieError, Vector3
from pie_contracts.world.components import STILL, CharacterController, RigidBody
from pie_contracts.world.frames import MAX_WATCHED, POSE, Posed
from pie_host_game.pose_buffer import PoseBuffer, refusal
from pie_host_world.names import path_of
from pie_host_world.scene import HierarchyError, ObjectChanges, Scene, SceneObject

# Arithmetic on an IntFlag is slow, and these are used for each row.
_GROUNDED, _DESTROYED = int(Posed.GROUNDED), int(Posed.DESTROYED)
_WHOLE = _GROUNDED - 1
_description = attrgetter("name", "parent", "active", "layer", "tags", "components")


@dataclass(eq=False)
class WatchList:
    """The objects whose poses one participant follows."""

    ids: dict[float, str] = field(default_factory=dict)
    """By place, which a row gives as a double."""
    places: dict[str, list[int]] = field(default_factory=dict)
    stale: set[str] = field(default_factory=set)
    edited: set[str] = field(default_factory=set)
    """Those whose name, tags or components it may have wrong."""


class Poses:
    """Transforms and velocities, laid over a scene. Its immutable objects are rebuilt only when someone reads them."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        """Up to date in all but what is kept here."""
        self.watches: set[WatchList] = set()
        self.positions: dict[str, Vector3] = {}
        self.rotations: dict[str, Vector3] = {}
        self.scales: dict[str, Vector3] = {}
        self.velocities: dict[str, Vector3] = {}
        self.spins: dict[str, Vector3] = {}
        self.grounded: dict[str, bool] = {}
        self._edited: set[str] = set()

    def transform(self, item: SceneObject) -> tuple[Vector3, Vector3, Vector3]:
        key = item.id
        return (
            self.positions.get(key, item.position),
            self.rotations.get(key, item.rotation),
            self.scales.get(key, item.scale),
        )

    def velocity(self, item: SceneObject) -> Vector3:
        mover = mover_of(item)
        return self.velocities.get(item.id, mover.velocity) if mover else STILL

    def changed(self, ids: Collection[str], by: WatchList | None = None) -> None:
        for watch in self.watches:
            if watch is not by:
                watch.stale |= watch.places.keys() & ids

    def edited(self, changes: ObjectChanges) -> None:
        ids = {key for key, (old, new) in changes.items() if old and new and _description(old) != _description(new)}
        self._edited |= ids
        self._edited.difference_update(key for key, (_, new) in changes.items() if not new)
        for watch in self.watches:
            watch.edited |= watch.places.keys() & ids

    def read_edited(self, watch: WatchList) -> list[JsonObject]:
        scene, ids, watch.edited = self.scene, sorted(watch.edited), set()
        items = [scene.objects[key] for key in ids if key in scene.objects]
        return [
            {"components": {}, "path": path_of(scene, item)} | item.model_dump(exclude_defaults=True) for item in items
        ]

    def write(self, watch: WatchList, added: Sequence[str], packed: bytes) -> list[str]:
        """Extend a watch list and set rows, or else do nothing and raise. Returns the ids of the rows."""
        if len(watch.ids) + len(added) > MAX_WATCHED:
            raise PieError(ErrorCode.TOO_LARGE, f"A participant can watch {MAX_WATCHED:,} objects.")
        ids = dict[float, str](enumerate([*watch.ids.values(), *added])) if added else watch.ids
        rows = PoseBuffer(packed, ids)
        if scales := dict(rows.setting(Posed.SCALE)):
            self._rescale(scales)
        for place, key in enumerate(added, len(watch.ids)):
            watch.places.setdefault(key, []).append(place)
        watch.ids = ids
        self.watches.add(watch)
        watch.stale.update(added)
        watch.edited |= self._edited.intersection(added)  # It may have been told of them before the edit.
        self.positions.update(rows.setting(Posed.POSITION))
        self.rotations.update(rows.setting(Posed.ROTATION))
        self._drive(rows)
        self.changed(rows.ids, by=watch)
        return rows.ids

    def read(self, watch: WatchList) -> bytes:
        """The rows that the participant does not have yet."""
        places = sorted(place for key in watch.stale for place in watch.places[key])
        watch.stale.clear()
        return b"".join([self._packed(place, watch.ids[place]) for place in places])

    def flush(self) -> Scene:
        """The scene, wholly up to date."""
        overlays = (self.positions, self.rotations, self.scales, self.velocities, self.spins, self.grounded)
        objects = self.scene.objects
        for key in objects.keys() & set().union(*overlays):
            self.scene.set_pose(self._rebuilt(objects[key]))
        for overlay in overlays:
            overlay.clear()
        return self.scene

    def _rebuilt(self, item: SceneObject) -> SceneObject:
        position, rotation, scale = self.transform(item)
        item = item.but(position=position, rotation=rotation, scale=scale)
        if item.id not in self.velocities:
            return item
        update: dict[str, object] = {"velocity": self.velocities[item.id]}
        mover = mover_of(item)
        if isinstance(mover, CharacterController):
            update["grounded"] = self.grounded.get(item.id, mover.grounded)
            return item.with_components(character_controller=mover.model_copy(update=update))
        assert mover
        update["angular_velocity"] = self.spins.get(item.id, mover.angular_velocity)
        return item.with_components(rigid_body=mover.model_copy(update=update))

    def _drive(self, rows: PoseBuffer) -> None:
        objects = self.scene.objects
        for key, (x, _, z) in rows.setting(Posed.HORIZONTAL_VELOCITY):
            if key in objects and mover_of(objects[key]):
                self.velocities[key] = x, self.velocity(objects[key])[1], z
        for key, (_, y, _) in rows.setting(Posed.VERTICAL_VELOCITY):
            if key in objects and mover_of(objects[key]):
                x, _, z = self.velocity(objects[key])
                self.velocities[key] = x, y, z

    def _rescale(self, scales: dict[str, Vector3]) -> None:
        """Scales multiply down a hierarchy, so a parent's goes through the scene, which limits the product."""
        scene = self.scene
        parents = [scene.objects[key] for key in filter(scene.child_ids, scales)]
        try:
            with scene.transaction():
                scene.put({it.id: it.but(scale=scales[it.id]) for it in parents if it.scale != scales[it.id]})
        except HierarchyError as error:
            raise refusal(str(error)) from None
        self.scales.update(scales)

    def _packed(self, place: int, key: str) -> bytes:
        if not (item := self.scene.objects.get(key)):
            return POSE.pack(place, _DESTROYED, *STILL * 4)
        character = item.components.character_controller
        mask = _WHOLE | (_GROUNDED if character and self.grounded.get(key, character.grounded) else 0)
        position, rotation, scale = self.transform(item)
        return POSE.pack(place, mask, *position, *rotation, *scale, *self.velocity(item))


def mover_of(item: SceneObject) -> CharacterController | RigidBody | None:
    """The component that has its velocity."""
    character, body = item.components.character_controller, item.components.rigid_body
    return character if character and (character.enabled or not body) else body
