"""The objects whose poses a tool will read or replace. Only those need be brought up to date for it."""

from pie_contracts import PieError
from pie_contracts.world.edits import places
from pie_contracts.world.scene import EditScene
from pie_host_world.names import resolve
from pie_host_world.scene import Scene


def reach_of_target(scene: Scene, target: str) -> set[str]:
    """The object, its ancestors and all under it. It raises what `resolve` does."""
    item = resolve(scene, target)
    below = [item.id]
    for key in below:
        below += scene.child_ids(key)
    return {*below, *(each.id for each in scene.lineage(item))}


def reach_of_edits(scene: Scene, args: EditScene) -> set[str] | None:
    """None if it cannot be told beforehand. In a batch, only an id is sure to mean the same object throughout."""
    if places(args) or any(edit.action == "revert" for edit in args.edits or [args]):
        return None
    edits, reach = args.edits or [args], set[str]()
    named = (name for edit in edits for name in (edit.target, edit.parent) if name and name != "/")
    if len(edits) > 1 and any(name not in scene.objects for name in named):
        return None
    try:
        for target in {edit.target for edit in edits if edit.target}:
            reach |= reach_of_target(scene, target)
        for parent in {edit.parent for edit in edits if edit.parent and edit.parent != "/"}:
            reach.update(each.id for each in scene.lineage(resolve(scene, parent)))
    except PieError:  # The edit says what is wrong.
        return None
    return reach
