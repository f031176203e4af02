"""What `scene_object_inspect` says of an instance."""

from pie_contracts.world.scene import InstanceInfo, Override
from pie_host_world.names import path_of
from pie_host_world.prefabs.instances import parts_of, root_of
from pie_host_world.prefabs.merging import localized, overrides
from pie_host_world.scene import Scene, SceneObject


def instance_info(scene: Scene, item: SceneObject, most: int) -> InstanceInfo | None:
    """Of the object and all under it, with at most this many in each list."""
    if not ((root := root_of(scene, item)) and root.link):
        return None
    parts = parts_of(scene, root)
    twins = {part: each.id for part, each in parts.items()}
    members, subtree, changed = set(twins.values()), scene.subtree(item), list[Override]()
    for each in subtree:
        if each.link and each.id in members and len(changed) < most:
            fields = overrides(localized(scene, each.link.base, twins), each, is_root=each.id == root.id)
            changed += [Override(id=each.id, path=path_of(scene, each), fields=fields)] if fields else []
    added = [each for each in subtree[1:] if each.id not in members and each.parent in members]
    removed = [name for part, name in (root.link.parts or {}).items() if part not in parts and item.id == root.id]
    return InstanceInfo(
        name=root.link.prefab,
        root=root.id,
        overrides=changed,
        added=[path_of(scene, each) for each in added[:most]] or None,
        removed=removed[:most] or None,
    )
