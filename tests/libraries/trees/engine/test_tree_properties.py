"""Random trees, under random writes, answers, stops and pauses."""

from collections import Counter
from random import Random

from pie_host_trees.engine import ActionOutcome, Blackboard, State, Tree, TreeEngine
from pie_host_trees.spec import NODE_TYPES, read_spec
from pie_host_trees.spec.settings import Composite, Condition, Decorator, StopRule

KEYS = "abc"


def random_node(rng, depth, composite=None):
    def flags(*names):
        return {name: rng.random() < 0.5 for name in names}

    def use():
        return {"action": rng.choice(["instant", "remote", "remote"])}

    node_settings = [
        kind for kind, model in NODE_TYPES.items() if bool(depth) == issubclass(model, Composite | Decorator)
    ]
    kind = rng.choice(node_settings + (["condition"] * 8 + ["selector"] * 3 if depth else ["action"] * 4))
    seconds = {"seconds": rng.choice([0, 0.1, 0.5])}
    interval = {"intervalSeconds": rng.choice([0, 0.2])}
    question = rng.choice(
        [
            {"key": rng.choice(KEYS)},
            {"any": [{"key": key, "value": 1} for key in rng.sample(KEYS, 2)]},
            use() | interval,
        ]
    )
    rules = {None: ["none", "self"], "parallel": ["none", "self", "immediate_restart"]}.get(composite, list(StopRule))
    node = {"type": kind} | {
        "parallel": {"successPolicy": rng.choice(["one", "all"]), "failurePolicy": rng.choice(["one", "all"])},
        "action": use() | flags("succeedWhenStopped") | {"minIntervalSeconds": rng.choice([0, 0, 0.3])},
        "wait": seconds,
        "wait_until_stopped": flags("succeedWhenStopped"),
        "condition": question | {"stopsOnChange": rng.choice(rules)},
        "wait_for_condition": question,
        "service": use() | interval | {"resultKey": rng.choice(KEYS)},
        "repeat": interval | {"count": rng.choice([None, 0, 2])},
        "observer": {"onStart": use(), "onEnd": use() | {"args": {"isEnd": True}}},
        "random": {"probability": 0.7},
        "cooldown": seconds | flags("startAfterChild", "resetOnFailure", "failOnCooldown"),
        "time_max": seconds | flags("waitForChild"),
        "time_min": seconds | flags("waitOnFailure"),
    }.get(kind, {})
    if issubclass(NODE_TYPES[kind], Composite):
        node["children"] = [random_node(rng, rng.randrange(depth), kind) for _ in range(rng.randint(1, 4))]
    elif depth:
        node["child"] = random_node(rng, depth - 1, composite)
    return node


def play(seed):
    """Checks each action's life as it goes, and returns the trees' traces."""

    def values():
        return {rng.choice(KEYS): rng.choice([None, 1, 2])}

    def outcome():
        return ActionOutcome(rng.random() < 0.6, rng.choice([None, 1]), updates=values() if rng.random() < 0.3 else {})

    def collect():
        starts, cancels = engine.take_requests()
        for start in cancels:
            del outstanding[start.id]
            ends[start.id] += 1
        for start in starts:
            assert start.id not in started
            started.append(start.id)
            outstanding[start.id] = start

    rng, now, shared = Random(seed), 0.0, Blackboard({"a": 1})
    engine = TreeEngine(lambda: now, seed, lambda start: outcome() if start.action == "instant" else None)
    boards = Blackboard(parent=shared), shared
    trees = [Tree(engine, str(n), read_spec(random_node(rng, 5)), board, None) for n, board in enumerate(boards)]
    started, outstanding, ends = [], {}, Counter()
    for tree in trees:
        tree.start()
    for _ in range(200):
        tree, move = rng.choice(trees), rng.random()
        if move < 0.35:
            now += rng.choice([0, 0.05, 0.3])
            engine.update()
        elif move < 0.55:
            tree.blackboard.write(values())
        elif move < 0.85:
            collect()
            if started:
                chosen = rng.choice(list(outstanding) if outstanding and rng.random() < 0.8 else started)
                accepted = engine.finish(chosen, outcome())
                assert accepted == bool(outstanding.pop(chosen, None))
                ends[chosen] += accepted
        elif move < 0.87:
            tree.stop()
        elif move < 0.90:
            tree.pause(lambda start: rng.random() < 0.7)
        else:
            rng.choice([tree.start, tree.resume])()
        assert tree.state is not State.STOPPED or not (tree.active_nodes() or tree.calls)

    for tree in trees:
        tree.stop()
    collect()
    for start in outstanding.values():
        assert start.arguments == {"isEnd": True}, "Only an observer's end hook outlives its tree."
        ends[start.id] += engine.finish(start.id, ActionOutcome(True))
    assert ends == dict.fromkeys(started, 1)
    engine.update()
    assert (engine.due, engine.take_requests()) == (None, ([], []))
    assert not any(board._listeners for board in boards)
    return [list(tree.trace) for tree in trees]


def test_every_started_action_and_node_ends_or_is_cancelled_exactly_once():
    types, rules, interruptions = set(), set(), Counter()
    for seed in range(200):
        for trace in play(seed):
            active = set()
            for _, node, event, why in trace:
                assert (node in active) == (event != "started"), f"seed {seed}"
                active ^= {node}
                types.add(node.type)
                interruptions[why.partition(":")[0]] += 1
                if isinstance(node.settings, Condition):
                    rules.add(node.settings.stops_on_change)
            assert not active, f"seed {seed}"
    assert (types, rules) == (set(NODE_TYPES), set(StopRule))
    assert min(interruptions["now so"], interruptions["no longer so"]) > 50


def test_a_seed_repeats_exactly():
    def story(seed):
        return [(time, node.path, event, why) for trace in play(seed) for time, node, event, why in trace]

    assert all(story(seed) == story(seed) for seed in range(5))
