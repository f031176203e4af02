from pie_contracts import Stamp
from pie_host_game.trees.definition import Definition, TreeDocument
from pie_host_game.trees.views import view_of
from pie_host_game.trees.world import TreeInstance
from pie_host_trees.engine import Blackboard, Tree, TreeEngine

ROOT = {
    "type": "selector",
    "children": [
        {"type": "condition", "key": "hp", "op": "<", "value": 3, "child": {"type": "succeed"}},
        {"type": "wait", "name": "Rest", "seconds": 2.5},
    ],
}


def instance(root):
    definition = Definition.of(TreeDocument(root=root))
    tree = Tree(TreeEngine(lambda: 0.0, 0, lambda _: None), "guard", definition.spec, Blackboard({"hp": 5}))
    return TreeInstance(tree, definition, Stamp(), {})


def test_a_view_has_the_active_path_and_sends_the_structure_only_when_it_is_new():
    guard = instance(ROOT)
    stopped = view_of(guard, "")
    assert [(node.name, node.about) for node in stopped.root.children] == [(None, "hp < 3"), ("Rest", "2.5 s")]
    assert stopped.root.children[1].settings == {"seconds": 2.5}
    assert view_of(guard, stopped.version).version == stopped.version

    guard.tree.start()
    guard.tree.blackboard.write({"note": "x" * 9000})
    running = view_of(guard, stopped.version)
    assert (running.root, running.version == stopped.version) == (None, False)
    assert running.nodes == {"root": "running", "root.children[0]": "failed", "root.children[1]": "running"}
    assert (running.blackboard["hp"], len(running.blackboard["note"])) == ("5", 501)
    assert view_of(instance({"type": "succeed"}), running.version).root.type == "succeed"
