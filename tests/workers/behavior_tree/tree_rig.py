"""What the tests of the behavior_tree worker share."""

import trio

RECORD = "pie.debug.record_action"
FOREVER = {"type": "wait_until_stopped"}


def do(action, **args):
    return {"type": "action", "action": action, "args": args}


def sequence(*children):
    return {"type": "sequence", "children": list(children)}


def once(*children):
    return sequence(*children, FOREVER)


def when(key, child, otherwise=FOREVER):
    guarded = {"type": "condition", "key": key, "value": True, "stopsOnChange": "immediate_restart", "child": child}
    return {"type": "selector", "children": [guarded, otherwise]}


class Trees:
    """`await trees.start("guard")` calls behavior_tree_start in one world."""

    def __init__(self, host, world=None):
        self._host = host
        self._world = {"world": world} if world else {}

    def __getattr__(self, verb):
        async def call(tree_id=None, **arguments):
            named = {"treeId": tree_id} if tree_id else {}
            return await self._host.call(f"behavior_tree_{verb}", named | self._world | arguments)

        return call

    async def values(self, tree_id=None, **arguments):
        return (await self.get_blackboard(tree_id, **arguments))["values"]

    async def reaches(self, tree_id, condition):
        """A tree's progress is announced by no event."""
        with trio.fail_after(60):
            while not condition(status := await self.status(tree_id)):  # noqa: ASYNC110
                await trio.sleep(0.01)
        return status
