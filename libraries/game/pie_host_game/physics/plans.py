"""Which objects make up one body. It reads only the scene."""

from typing import NamedTuple

from pie_contracts.world.components import Collider
from pie_host_game.physics.interface import BodyKind
from pie_host_world.scene import Scene, SceneObject

_FITTED_TO_MESH = Collider()


class BodyPlan(NamedTuple):
    """What one body is to be built from."""

    kind: BodyKind
    colliders: dict[str, Collider]
    """By the id of the object that each is on."""
    depends_on: list[str]
    """The objects whose transform or components it was made from."""
    placed_by: frozenset[str]
    """Of those, the ones that move it: its root, and all above."""
    shaped_by: frozenset[str]
    """The ones under its root that move a collider of it."""


def owner_of(scene: Scene, item: SceneObject) -> str:
    """The object whose body it would be a part of."""
    return next((above.id for above in scene.lineage(item) if moving_kind(above)), item.id)


def plan_for(scene: Scene, root: SceneObject, *, is_jointed: bool = False) -> BodyPlan | None:
    """None unless it is the root of a body. A joint needs one, even of an object that is not solid."""
    lineage = list(scene.lineage(root))
    if not all(item.active for item in lineage) or owner_of(scene, root) != root.id:
        return None
    kind, members = moving_kind(root), [root]
    for item in members if kind else ():
        members += [child for child in scene.children(item.id) if child.active and not moving_kind(child)]
    own = {item.id: item.components.collider for item in members if item.components.collider}
    colliders = {key: collider for key, collider in own.items() if collider.enabled}
    if kind == "character" and root.id in colliders and not colliders[root.id].trigger:
        del colliders[root.id]  # The controller's capsule stands in for it.
    elif kind in ("dynamic", "kinematic") and not own:
        meshes = [root] if root.components.mesh else members
        colliders = {item.id: _FITTED_TO_MESH for item in meshes if item.components.mesh}
    if not (kind or colliders or is_jointed):
        return None
    placed_by = frozenset(item.id for item in lineage)
    shaped_by = frozenset(it.id for key in colliders.keys() - placed_by for it in scene.lineage(scene.objects[key]))
    depends_on = [item.id for item in (*lineage[1:], *members)]
    return BodyPlan(kind or "static", colliders, depends_on, placed_by, shaped_by - placed_by)


def moving_kind(item: SceneObject) -> BodyKind | None:
    character, body = item.components.character_controller, item.components.rigid_body
    if character and character.enabled:
        return "character"
    return body.type if body and body.enabled else None
