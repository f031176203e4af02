"""A following camera in the authored level, where nothing runs."""

from pie_contracts import Vector3
from pie_contracts.world.scene import CastRay
from pie_host_game.cameras.facing import starting_rotations
from pie_host_game.cameras.rig import arm_end, between, free_part, hidden_in_first_person, is_wall, own_bodies, rig_of
from pie_host_game.physics.plans import moving_kind, owner_of
from pie_host_game.physics.vectors import plus, rounded
from pie_host_world.box_tree import Pace, unhurried
from pie_host_world.geometry import Geometry
from pie_host_world.raycast import cast_ray
from pie_host_world.references import referent
from pie_host_world.scene import Scene, SceneObject
from pie_host_world.transforms import WorldSpace


def as_play_begins(scene: Scene, key: str, geometry: Geometry, pace: Pace = unhurried) -> dict[str, SceneObject]:
    """The objects that will differ in a game's first frame because of the camera with this id."""
    item = scene.objects.get(key)
    camera = item and item.components.camera
    if not (item and camera and (target := referent(scene, camera.follow))) or item in scene.lineage(target):
        return {}
    rig, own = rig_of(scene, item, camera, target, geometry), own_bodies(scene, item, target)

    def blocks(part: SceneObject) -> bool:
        body, collider = scene.objects[owner_of(scene, part)], part.components.collider
        is_solid = collider.enabled and not collider.trigger if collider else moving_kind(part) == "kinematic"
        return is_solid and body.id not in own and is_wall(scene, body)

    def find_wall(start: Vector3, end: Vector3) -> float | None:
        return cast_ray(scene, CastRay(origin=start, to=end), geometry, pace, only=blocks).distance

    pivot, rotation = plus(WorldSpace(scene).position(target), (0.0, rig.look_height, 0.0)), (rig.pitch, rig.yaw, 0.0)
    end = arm_end(pivot, rotation, rig)
    position = between(pivot, end, free_part(pivot, end, rotation, find_wall))
    placed = item.but(parent=None, position=rounded(position), rotation=rounded(rotation))
    changed = {} if rig.length else hidden_in_first_person(scene, item, target)
    for each, turned in starting_rotations(scene, target, rig.yaw).items():
        changed[each] = changed.get(each, scene.objects[each]).but(rotation=turned)
    return changed | {item.id: placed}
