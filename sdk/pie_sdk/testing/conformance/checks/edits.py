"""Each action of `scene_object_edit`."""

from pie_contracts import ErrorCode, JsonObject
from pie_contracts.world.scene import Edited
from pie_sdk.testing.conformance.assertions import LackingError, expect, expect_error, expect_that
from pie_sdk.testing.conformance.context import CheckContext


def _expect_counts(edited: Edited, *, created: int = 0, updated: int = 0, destroyed: int = 0) -> None:
    counts = edited.model_dump(include={"created", "updated", "destroyed"})
    expect("the counts", counts, {"created": created, "updated": updated, "destroyed": destroyed})


def _expect_names(got: list[str], wanted: list[str]) -> None:
    if got != wanted:  # Not a failure: release 0.1 asked an engine only for a name that is free.
        raise LackingError(f"It chooses the names {got}, where the built-in scene chooses {wanted}.")


async def create(ctx: CheckContext) -> None:
    """Create makes one object with the fields given, and reads it back."""
    fields = {"position": [1, 2, 3], "rotation": [0, 30, 0], "scale": [1, 2, 0.5], "active": False}
    made = await ctx.edit(**ctx.creation("Crate", primitive="cube", color="#ff8000", **fields))
    _expect_counts(made, created=1)
    wanted = fields | {
        "name": ctx.name("Crate"),
        "path": ctx.path("Crate"),
        "worldPosition": ctx.world_point([1, 2, 3]),
        "components": {"mesh": {"primitive": "cube"}, "material": {"color": "#ff8000"}},
    }
    expect("`objects`", made.wire()["objects"], [wanted])
    expect("the object", (await ctx.inspect(made.objects[0].id)).wire(), wanted)
    expect("the number of children", (await ctx.inspect(ctx.group)).child_count, 1)


async def defaults(ctx: CheckContext) -> None:
    """With no fields, create makes an empty group at its parent's origin, and gives it a name."""
    made = await ctx.edit(action="create", parent=ctx.group)
    blank = {"position": [0, 0, 0], "rotation": [0, 0, 0], "scale": [1, 1, 1], "active": True, "tags": []}
    expect("`objects`", made.wire()["objects"], [blank])
    expect_that(made.objects[0].name and not made.objects[0].components.mesh, "a name and no mesh", made)


async def default_names(ctx: CheckContext) -> None:
    """An object with no name is named for its primitive, or else for being a camera or a light, or else "Object"."""
    ctx.needs("sharedNames")
    kinds: JsonObject = {
        "Sphere": {"primitive": "sphere"},
        "Camera": {"components": {"camera": {}}},
        "Light": {"components": {"light": {}, "camera": None}},
        "Object": {},
    }
    made = await ctx.batch(*({"action": "create", "parent": ctx.group} | fields for fields in kinds.values()))
    _expect_names([each.name.partition(" ")[0] for each in made.objects], list(kinds))


async def free_names(ctx: CheckContext) -> None:
    """A name that the provider chooses gets the lowest number from 2 that is free at that point of the batch."""
    ctx.needs("sharedNames")
    crate = ctx.name("Crate")
    await ctx.batch(*(ctx.creation("Crate", name=crate + number) for number in ("", " 2", " 4", " 5")))
    copy: JsonObject = {"action": "duplicate", "target": f"{crate} 5"}
    made = await ctx.batch(copy, copy, {"action": "destroy", "target": f"{crate} 2"}, copy, copy)
    _expect_names([each.name for each in made.objects], [f"{crate} {number}" for number in (3, 6, 2, 7)])


async def update(ctx: CheckContext) -> None:
    """Update sets what is given and leaves the rest. An id outlasts a new name."""
    key = await ctx.create("Crate", primitive="cube", position=[1, 2, 3], scale=[2, 2, 2])
    changed = await ctx.update(key, name=ctx.name("Böx 箱"), position=[4, 5, 6])
    _expect_counts(changed, updated=1)
    wanted = {"id": key, "name": ctx.name("Böx 箱"), "position": [4, 5, 6], "scale": [2, 2, 2]}
    expect("`objects`", changed.wire()["objects"], [wanted])
    expect("the object", (await ctx.inspect(key)).wire(), wanted)
    await expect_error(ctx.inspect(ctx.name("Crate")), ErrorCode.NOT_FOUND)


async def parents(ctx: CheckContext) -> None:
    """A new parent keeps the local transform, "" and "/" detach, and nothing can go under itself."""
    cart = await ctx.create("Cart", position=[10, 0, 0])
    wheel = await ctx.create("Wheel", position=[1, 0, 0])
    await ctx.update(wheel, parent=cart)
    wanted = {"parent": cart, "position": [1, 0, 0], "worldPosition": ctx.world_point([11, 0, 0])}
    expect("the object", (await ctx.inspect(wheel)).wire(), wanted)
    await expect_error(ctx.update(cart, parent=wheel), ErrorCode.INVALID_ARGUMENTS)
    await ctx.batch(  # In one batch, so that it is never seen outside the root.
        {"action": "update", "target": wheel, "parent": ""},
        {"action": "update", "target": f"/{ctx.name('Wheel')}", "parent": cart},
        {"action": "update", "target": wheel, "parent": "/"},
        {"action": "update", "target": f"/{ctx.name('Wheel')}", "parent": ctx.group},
    )
    expect("`path`", (await ctx.inspect(wheel)).path, ctx.path("Wheel"))


async def duplicate(ctx: CheckContext) -> None:
    """Duplicate copies all that is under the target, with new ids, and the copies are their own."""
    cart = await ctx.create("Cart", position=[1, 0, 0], scale=[2, 2, 2])
    wheel = await ctx.create("Wheel", parent=cart, primitive="cylinder", color="#ff0000")
    _expect_counts(
        await ctx.edit(action="duplicate", target=cart, name=ctx.name("Copy"), position=[5, 0, 0]), created=2
    )
    copy = await ctx.inspect(ctx.path("Copy"))
    expect("the copy", copy.wire(), {"position": [5, 0, 0], "scale": [2, 2, 2], "children": [{}]})
    expect_that(not {copy.id, copy.children[0].id} & {cart, wheel}, "new ids", copy)
    await ctx.update(copy.children[0].id, color="#0000ff")
    for key, color in ((copy.children[0].id, "#0000ff"), (wheel, "#ff0000")):
        wanted = {"mesh": {"primitive": "cylinder"}, "material": {"color": color}}
        expect("`components`", (await ctx.inspect(key)).components.wire(), wanted)


async def destroy(ctx: CheckContext) -> None:
    """Destroy takes all that is under the target, and nothing else."""
    await ctx.create("Bystander")
    before = await ctx.snapshot()
    cart = await ctx.create("Cart")
    await ctx.create("Wheel", parent=cart)
    _expect_counts(await ctx.destroy(cart), destroyed=2)
    await ctx.expect_scene("afterwards", before)


async def deleted_objects(ctx: CheckContext) -> None:
    """Any use of a deleted object fails with NOT_FOUND, naming it, even if another has taken its name."""
    key = await ctx.create("Crate")
    await ctx.destroy(key)
    await ctx.create("Crate")
    error = await expect_error(ctx.update(key, position=[1, 0, 0]), ErrorCode.NOT_FOUND)
    named = key in error.message or ctx.name("Crate") in error.message
    expect_that(named, "a message with the object's id or name", error.message)
    await expect_error(ctx.inspect(key), ErrorCode.NOT_FOUND)
    await expect_error(ctx.destroy(key), ErrorCode.NOT_FOUND)
    await expect_error(ctx.edit(action="duplicate", target=key), ErrorCode.NOT_FOUND)
    await expect_error(ctx.create("Lid", parent=key), ErrorCode.NOT_FOUND)


async def bad_arguments(ctx: CheckContext) -> None:
    """What makes no sense fails with INVALID_ARGUMENTS, and changes nothing."""
    key = await ctx.create("Crate", primitive="cube")
    before = await ctx.snapshot()
    for edit in (
        {"target": key, "position": [1, 0, 0]},
        {"action": "update", "position": [1, 0, 0]},
        ctx.creation("Lid", target=key),
        {"action": "destroy", "target": key, "position": [1, 0, 0]},
        {"action": "update", "target": key, "name": ctx.name("a/b")},
        {"action": "update", "target": key, "position": [1, 0, 0], "color": "no colour"},
        {"action": "destroy", "target": key, "edits": [ctx.creation("Lid")]},
    ):
        await expect_error(ctx.edit(**edit), ErrorCode.INVALID_ARGUMENTS)
    await ctx.expect_scene("after the refusals", before)
