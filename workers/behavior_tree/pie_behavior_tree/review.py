"""What a playtest is told of its trees when it ends."""

from collections.abc import Iterator

from pie_behavior_tree.world import Planted, World
from pie_contracts.errors import did_you_mean
from pie_contracts.workers.trees import TreeReview, tree_failure
from pie_host_trees.spec.invocation import Invocation

_MAX_SHOWN = 10


def review(world: World) -> TreeReview:
    trees = [planted for _, planted in sorted(world.trees.items())]
    warnings = [warning for planted in trees for warning in _warnings(world, planted)]
    more = [f"Trees have {len(warnings) - _MAX_SHOWN:,} more warnings."] if len(warnings) > _MAX_SHOWN else []
    failure = next(iter(world.faults.values()), None) or next(_keys_never_set(trees), None)
    return TreeReview(failure=failure, warnings=warnings[:_MAX_SHOWN] + more)


def _warnings(world: World, planted: Planted) -> Iterator[str]:
    tree = planted.tree
    if tree.id in world.faults:
        return
    if tree.counters.last_error:
        yield f'The last error of the tree "{tree.id}": {tree.counters.last_error}'
    if not planted.definition.start_with_game and not tree.has_started:
        yield f'The tree "{tree.id}" never ran. To start it with the game, give it "playOnly": true.'
    known = [*_result_keys(planted), *tree.blackboard.visible()]
    for key in sorted(tree.spec.tested_keys):
        if key not in known and not tree.blackboard.has_had(key) and (hint := did_you_mean(key, known)):
            yield f'The tree "{tree.id}" tests the key "{key}", which nothing ever set.{hint}'
    if tree.counters.action_count or planted.definition.start_with_game:
        for warning in world.warnings(tree.id, planted.definition, world.name):
            yield f'The tree "{tree.id}" will fail if it gets to {warning}'


def _keys_never_set(trees: list[Planted]) -> Iterator[str]:
    """A key that is not set yet, or no longer, is ordinary. One that nothing sets is misspelled."""
    for planted in trees:
        tree, board = planted.tree, planted.tree.blackboard
        if not (unset := {key: path for key, path in tree.unset_keys.items() if not board.has_had(key)}):
            continue
        sharing = (each for each in trees if board.parent and each.tree.blackboard.parent is board.parent)
        stored = {key for each in (planted, *sharing) for key in _result_keys(each)}
        for key in [key for key in unset if key not in stored]:
            hint = did_you_mean(key, [*stored, *board.visible()]) or " If it is set later, test it in a condition."
            yield tree_failure(tree.id, unset[key], f'Nothing ever set the blackboard key "{key}".{hint}')


def _result_keys(planted: Planted) -> Iterator[str]:
    for node in planted.definition.spec.root.walk():
        if key := getattr(node.settings, "result_key", None):
            yield key
        if isinstance(node.settings, Invocation):
            yield from node.settings.result_fields.values()
