"""Which objects make up an instance, and ending that."""

from collections.abc import Collection, Iterator

from pie_host_world.scene import Follower, Link, Scene, SceneObject


class Instances(Follower):
    """A scene's linked objects, and the links that have not yet been compared with their prefabs."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.linked: dict[str, set[str]] = {}
        """Ids, by the name of their prefab or of one that is nested in it."""
        self.unchecked: dict[int, Link] = {}
        self.checked_against: object = None
        """For whoever compares them, to tell when the prefabs have changed."""
        for item in scene.objects.values():
            if item.link:
                self.replaced(item.id, None, item)

    def replaced(self, key: str, old: SceneObject | None, new: SceneObject | None) -> None:
        before, after = old.link if old else None, new.link if new else None
        if before is after:
            return
        for name in set(prefabs_in(before)):
            self.linked[name].remove(key)
            if not self.linked[name]:
                del self.linked[name]
        for name in prefabs_in(after):
            self.linked.setdefault(name, set()).add(key)
        if after:
            self.unchecked[id(after)] = after

    def links(self, prefab: str) -> dict[int, Link]:
        """Of the objects that follow this prefab, directly or through another. Many share one."""
        return {id(link): link for key in self.linked.get(prefab, ()) if (link := self.scene.objects[key].link)}

    def roots(self, prefab: str) -> list[SceneObject]:
        items = (self.scene.objects[key] for key in self.linked.get(prefab, ()))
        return sorted((item for item in items if prefab_rooted_at(item) == prefab), key=lambda item: item.rank)


def prefabs_in(link: Link | None) -> Iterator[str]:
    """From the outermost."""
    while link:
        yield link.prefab
        link = link.base.link


def prefab_rooted_at(item: SceneObject) -> str | None:
    return item.link.prefab if item.link and item.link.parts is not None else None


def roots_over(scene: Scene, key: str | None) -> dict[str, str]:
    """By prefab: the id of its nearest instance that this object is, or is under."""
    lineage = list(scene.lineage(scene.objects[key])) if key else []
    return {name: each.id for each in reversed(lineage) if (name := prefab_rooted_at(each))}


def root_of(scene: Scene, item: SceneObject) -> SceneObject | None:
    """Of the instance that it is a part of."""
    key = item.link and roots_over(scene, item.id).get(item.link.prefab)
    return scene.objects[key] if key else None


def parts_of(scene: Scene, root: SceneObject) -> dict[str, SceneObject]:
    """An instance's objects by their ids in the prefab, the root first. What was added to it is left out."""
    prefab, parts, items = prefab_rooted_at(root), dict[str, SceneObject](), [root]
    for item in items:
        if item.link and item.link.prefab == prefab:
            parts.setdefault(item.link.base.id, item)
        items += [child for child in scene.children(item.id) if prefab_rooted_at(child) != prefab]
    return parts


def taken_out(subtree: list[SceneObject], still_in: Collection[str] = ()) -> list[SceneObject]:
    """As they are outside the instances above them, but for those of the prefabs `still_in`.

    A part of such an instance loses that link, and keeps any to a prefab that was nested in it.
    """
    if not any(item.link for item in subtree):
        return subtree
    around, taken = {subtree[0].parent: frozenset(still_in)}, []
    for item in subtree:
        link, prefabs = item.link, around[item.parent]
        while link and link.parts is None and link.prefab not in prefabs:
            link = link.base.link
        around[item.id] = prefabs | {link.prefab} if link and link.parts is not None else prefabs
        taken.append(item if link is item.link else item.but(link=link))
    return taken


def unlinked(subtree: list[SceneObject], still_in: Collection[str] = ()) -> list[SceneObject]:
    """With its first object no longer the root of an instance."""
    return taken_out([subtree[0].but(link=None), *subtree[1:]], still_in)


def unlink(scene: Scene, root: SceneObject) -> None:
    """Within a transaction: make an instance a plain copy."""
    still_in = roots_over(scene, root.parent).keys() - {prefab_rooted_at(root) or ""}
    scene.put({item.id: item for item in unlinked(scene.subtree(root), still_in)})


def note_move(scene: Scene, key: str, old_parent: str | None) -> None:
    """Unlink the parts that have just left their instance with this object."""
    if before := roots_over(scene, old_parent):
        item = scene.objects[key]
        still_in = [name for name, _ in before.items() & roots_over(scene, item.parent).items()]
        scene.put({each.id: each for each in taken_out(scene.subtree(item), still_in)})
