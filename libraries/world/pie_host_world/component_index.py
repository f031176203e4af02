"""The objects that have a component, found without going through the scene."""

from pie_contracts.world.components import ComponentName
from pie_host_world.scene import Follower, Scene, SceneObject


class ComponentIndex(Follower):
    """Ids by component, for each component that has been asked about."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._ids: dict[ComponentName, set[str]] = {}

    def having(self, scene: Scene, name: ComponentName) -> set[str]:
        if name not in self._ids:
            self._ids[name] = {key for key, item in scene.objects.items() if item.components.get(name)}
        return self._ids[name]

    def replaced(self, key: str, old: SceneObject | None, new: SceneObject | None) -> None:
        for name, ids in self._ids.items():
            if new and new.components.get(name):
                ids.add(key)
            else:
                ids.discard(key)


def in_use(scene: Scene, name: ComponentName) -> list[SceneObject]:
    """The active objects that have this component switched on, oldest first."""
    items = (scene.objects[key] for key in scene.follower(ComponentIndex).having(scene, name))
    found = [item for item in items if getattr(item.components.get(name), "enabled", True) and scene.is_active(item)]
    return sorted(found, key=lambda item: item.rank)
