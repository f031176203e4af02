"""What changes every frame, kept beside a copy's scene. Its immutable objects are rebuilt only for a reader."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from pie_contracts import ErrorCode, PieError, Vector3
from pie_contracts.components import MAX_COORDINATE, STILL
from pie_contracts.frames import MOST_WATCHED, POSE, Posed
from pie_scene.scene import HierarchyError, Scene, SceneObject

# Arithmetic on an IntFlag is thirty times slower.
_POSITION, _ROTATION, _SCALE = int(Posed.POSITION), int(Posed.ROTATION), int(Posed.SCALE)
_HORIZONTAL, _VERTICAL = int(Posed.HORIZONTAL_VELOCITY), int(Posed.VERTICAL_VELOCITY)
_GROUNDED, _DESTROYED = int(Posed.GROUNDED), int(Posed.DESTROYED)
_WHOLE = _POSITION | _ROTATION | _SCALE | _HORIZONTAL | _VERTICAL
_MASKS = {float(mask): mask for mask in range(2 * _DESTROYED)}

_Row = tuple[Any, ...]


@dataclass(eq=False)
class Watch:
    """One participant's list of objects."""

    ids: list[str] = field(default_factory=list)
    places: dict[str, list[int]] = field(default_factory=dict)
    stale: set[str] = field(default_factory=set)


class Poses:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        """Up to date in all but what is kept here."""
        self.watches: set[Watch] = set()
        self.positions: dict[str, Vector3] = {}
        self.rotations: dict[str, Vector3] = {}
        self.scales: dict[str, Vector3] = {}
        self.velocities: dict[str, Vector3] = {}
        self.spins: dict[str, Vector3] = {}
        self.grounded: dict[str, bool] = {}

    def transform(self, item: SceneObject) -> tuple[Vector3, Vector3, Vector3]:
        key = item.id
        return (
            self.positions.get(key, item.position),
            self.rotations.get(key, item.rotation),
            self.scales.get(key, item.scale),
        )

    def velocity(self, item: SceneObject) -> Vector3:
        mover = item.components.character_controller or item.components.rigid_body
        return self.velocities.get(item.id, mover.velocity) if mover else STILL

    def changed(self, ids: Collection[str], by: Watch | None = None) -> None:
        for watch in self.watches:
            if watch is not by:
                watch.stale |= watch.places.keys() & ids

    def write(self, watch: Watch, added: Sequence[str], packed: bytes) -> list[str]:
        """Extend a watch list and set rows, or else do nothing and raise. Returns the ids of the rows."""
        if len(watch.ids) + len(added) > MOST_WATCHED:
            raise PieError(ErrorCode.TOO_LARGE, f"A participant can watch {MOST_WATCHED:,} objects.")
        ids = [*watch.ids, *added] if added else watch.ids
        rows = _rows(packed, len(ids))
        written = [ids[int(row[0])] for row in rows]
        self._rescale_parents(written, rows)
        for place, key in enumerate(added, len(watch.ids)):
            watch.places.setdefault(key, []).append(place)
        watch.ids = ids
        self.watches.add(watch)
        watch.stale.update(added)
        self._set(written, rows)
        self.changed(written, by=watch)
        return written

    def read(self, watch: Watch) -> bytes:
        """The rows that the participant does not have yet."""
        places = sorted(place for key in watch.stale for place in watch.places[key])
        watch.stale.clear()
        return b"".join([self._packed(place, watch.ids[place]) for place in places])

    def flush(self) -> Scene:
        """The scene, wholly up to date."""
        overlays = (self.positions, self.rotations, self.scales, self.velocities, self.spins, self.grounded)
        objects = self.scene.objects
        for key in set().union(*overlays):
            objects[key] = self._rebuilt(objects[key])  # No name or parent changes, so the indexes hold.
        for overlay in overlays:
            overlay.clear()
        return self.scene

    def _rebuilt(self, item: SceneObject) -> SceneObject:
        position, rotation, scale = self.transform(item)
        item = item.but(position=position, rotation=rotation, scale=scale)
        if item.id not in self.velocities:
            return item
        update: dict[str, object] = {"velocity": self.velocities[item.id]}
        if character := item.components.character_controller:
            update["grounded"] = self.grounded.get(item.id, character.grounded)
            return item.with_components(character_controller=character.model_copy(update=update))
        body = item.components.rigid_body
        assert body
        update["angular_velocity"] = self.spins.get(item.id, body.angular_velocity)
        return item.with_components(rigid_body=body.model_copy(update=update))

    def _set(self, written: list[str], rows: list[_Row]) -> None:
        objects, positions, rotations, scales = self.scene.objects, self.positions, self.rotations, self.scales
        for key, row in zip(written, rows, strict=True):
            if key not in objects:
                continue
            mask = _MASKS[row[1]]
            if mask & _POSITION:
                positions[key] = row[2:5]
            if mask & _ROTATION:
                rotations[key] = row[5:8]
            if mask & _SCALE:
                scales[key] = row[8:11]
            if mask & (_HORIZONTAL | _VERTICAL):
                self._drive(objects[key], mask, row[11:14])

    def _drive(self, item: SceneObject, mask: int, velocity: Vector3) -> None:
        if item.components.character_controller or item.components.rigid_body:
            old = self.velocity(item)
            x, _, z = velocity if mask & _HORIZONTAL else old
            self.velocities[item.id] = x, (velocity if mask & _VERTICAL else old)[1], z

    def _rescale_parents(self, written: list[str], rows: Iterable[_Row]) -> None:
        """Scales multiply down a hierarchy, and the scene holds the product within its limit."""
        scene = self.scene
        parents: dict[str, SceneObject | None] = {
            key: scene.objects[key].but(scale=row[8:11])
            for key, row in zip(written, rows, strict=True)
            if _MASKS[row[1]] & _SCALE and scene.child_ids(key) and scene.objects[key].scale != row[8:11]
        }
        try:
            with scene.transaction():
                scene.put(parents)
        except HierarchyError as error:
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f"No pose was set: {error}.") from None

    def _packed(self, place: int, key: str) -> bytes:
        if not (item := self.scene.objects.get(key)):
            return POSE.pack(place, _DESTROYED, *STILL * 4)
        character = item.components.character_controller
        mask = _WHOLE | (_GROUNDED if character and self.grounded.get(key, character.grounded) else 0)
        position, rotation, scale = self.transform(item)
        return POSE.pack(place, mask, *position, *rotation, *scale, *self.velocity(item))


def _rows(packed: bytes, watched: int) -> list[_Row]:
    if len(packed) % POSE.size:
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f"`poses` must be whole rows of {POSE.size} bytes.")
    rows = list(POSE.iter_unpack(packed))
    for row in rows:
        # The length is a quick test, which NaN fails too. Only a row that fails it is looked at number by number.
        if not (math.hypot(*row) <= MAX_COORDINATE or all(abs(number) <= MAX_COORDINATE for number in row)):
            problem = f"has a number that is not finite, or is beyond ±{MAX_COORDINATE:g}"
        elif not (0 <= row[0] < watched and row[0].is_integer()):
            problem = f"is not for one of the {watched} objects that are watched"
        elif row[1] not in _MASKS:
            problem = f"has the mask {row[1]:g}, which means nothing"
        else:
            continue
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f"No pose was set: the row for place {row[0]:g} {problem}.")
    return rows
