"""Following a world, as the workbench does."""

from collections.abc import Callable

import trio

from pie_contracts import JsonObject
from pie_contracts.world.watch import SceneUpdate
from pie_sdk.testing.conformance.assertions import expect, matches
from pie_sdk.testing.conformance.context import CheckContext

_WAIT_SECONDS = 15


class _WatchedCopy:
    """A copy of the world, kept up to date with `scene_watch`."""

    def __init__(self, ctx: CheckContext) -> None:
        self.objects: dict[str, JsonObject] = {}
        self._ctx = ctx
        self._cursor: str | None = None

    async def read(self) -> SceneUpdate:
        arguments = {"cursor": self._cursor, "waitSeconds": 1} if self._cursor else {}
        update = await self._ctx.call("scene_watch", SceneUpdate, arguments)
        self._cursor = update.cursor
        if update.reset:
            self.objects.clear()
        self.objects |= {each.id: each.wire() for each in update.objects}
        for key, pose in update.moved.items():
            self.objects.setdefault(key, {}).update(position=pose[:3], rotation=pose[3:6], scale=pose[6:])
        for key in update.removed:
            self.objects.pop(key, None)
        return update

    async def expect(self, what: str, shown: Callable[[], object], wanted: object) -> None:
        with trio.move_on_after(_WAIT_SECONDS):
            while not matches(shown(), wanted):
                await self.read()
        expect(f"{what}, as a viewer has it,", shown(), wanted)


async def changes(ctx: CheckContext) -> None:
    """A viewer is given every object, and then what is made, moved, changed and destroyed."""
    ctx.needs("scene_watch")
    cart, viewer = await ctx.create("Cart", position=[1, 2, 3]), _WatchedCopy(ctx)
    expect("the first reply's `reset`", (await viewer.read()).reset, True)
    await viewer.expect("the object", lambda: viewer.objects.get(cart), {"position": [1, 2, 3]})
    wheel = await ctx.create("Wheel", parent=cart, primitive="cylinder")
    new = {"name": ctx.name("Wheel"), "parent": cart, "components": {"mesh": {"primitive": "cylinder"}}}
    await viewer.expect("the new object", lambda: viewer.objects.get(wheel), new)
    pose = {"position": [4, 5, 6], "rotation": [0, 30, 0], "scale": [1, 2, 3]}
    await ctx.update(cart, **pose)
    await viewer.expect("the moved object", lambda: viewer.objects.get(cart), pose)
    await ctx.update(wheel, color="#00ff00")
    painted = {"components": {"material": {"color": "#00ff00"}}}
    await viewer.expect("the painted object", lambda: viewer.objects.get(wheel), painted)
    await ctx.destroy(cart)
    await viewer.expect("what is left of them", lambda: sorted({cart, wheel} & set(viewer.objects)), [])
