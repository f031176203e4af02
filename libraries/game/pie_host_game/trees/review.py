"""What a playtest is told of its trees when it ends."""

from collections.abc import Iterator

from pie_contracts.errors import did_you_mean
from pie_contracts.workers.trees import TreeReview, tree_failure
from pie_host_game.trees.world import TreeInstance, TreeWorld
from pie_host_trees.spec.invocation import ActionInvocation

_MAX_SHOWN = 10


def review(world: TreeWorld) -> TreeReview:
    trees = [instance for _, instance in sorted(world.trees.items())]
    warnings = [warning for instance in trees for warning in _warnings(world, instance)]
    more = [f"Trees have {len(warnings) - _MAX_SHOWN:,} more warnings."] if len(warnings) > _MAX_SHOWN else []
    failure = next(iter(world.faults.values()), None) or next(_keys_never_set(trees), None)
    return TreeReview(failure=failure, faults=list(world.faults.values()), warnings=warnings[:_MAX_SHOWN] + more)


def _warnings(world: TreeWorld, instance: TreeInstance) -> Iterator[str]:
    tree = instance.tree
    if tree.id in world.faults:
        return
    if tree.counters.last_error:
        yield f'The last error of the tree "{tree.id}": {tree.counters.last_error}'
    if not instance.definition.start_with_game and not tree.has_started:
        yield f'The tree "{tree.id}" never ran. To start it with the game, give it "playOnly": true.'
    known = [*_result_keys(instance), *tree.blackboard.visible()]
    for key in sorted(tree.spec.tested_keys):
        if key not in known and not tree.blackboard.has_had(key) and (hint := did_you_mean(key, known)):
            yield f'The tree "{tree.id}" tests the key "{key}", which nothing ever set.{hint}'
    if tree.counters.action_count or instance.definition.start_with_game:
        for warning in world.warnings(tree.id, instance.definition, world.name):
            yield f'The tree "{tree.id}" will fail if it gets to {warning}'


def _keys_never_set(trees: list[TreeInstance]) -> Iterator[str]:
    """A key that is not set yet, or no longer, is ordinary. One that nothing sets is misspelled."""
    for instance in trees:
        tree, board = instance.tree, instance.tree.blackboard
        if not (unset := {key: path for key, path in tree.unset_keys.items() if not board.has_had(key)}):
            continue
        sharing = (each for each in trees if board.parent and each.tree.blackboard.parent is board.parent)
        stored = {key for each in (instance, *sharing) for key in _result_keys(each)}
        for key in [key for key in unset if key not in stored]:
            hint = did_you_mean(key, [*stored, *board.visible()]) or " If it is set later, test it in a condition."
            yield tree_failure(tree.id, unset[key], f'Nothing ever set the blackboard key "{key}".{hint}')


def _result_keys(instance: TreeInstance) -> Iterator[str]:
    for node in instance.definition.spec.root.walk():
        if key := getattr(node.settings, "result_key", None):
            yield key
        if isinstance(node.settings, ActionInvocation):
            yield from node.settings.result_fields.values()
