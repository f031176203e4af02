"""Finding objects, and reading one."""

from pie_contracts import ErrorCode
from pie_contracts.world.scene import RayHit
from pie_sdk.testing.conformance.assertions import LackingError, expect, expect_error, expect_that
from pie_sdk.testing.conformance.context import CheckContext


async def _expect_found(ctx: CheckContext, words: list[str], **filters: object) -> None:
    page = await ctx.query(**filters)
    expect("the names found", sorted(each.name for each in page.results), sorted(map(ctx.name, words)))
    expect("`total`", page.total, len(words))


async def filters(ctx: CheckContext) -> None:
    """Names match whole, in any case and with *. Paths, components and `near` filter too, and all must match."""
    await ctx.batch(
        ctx.creation("Crate", primitive="cube", position=[3, 0, 0]),
        ctx.creation("Crater", position=[0, 0, 9]),
        ctx.creation("Lid", primitive="cube", parent=ctx.path("Crate"), position=[0, 4, 0]),
    )
    await _expect_found(ctx, ["Crate"], name=ctx.name("Crate").upper())
    await _expect_found(ctx, [], name=ctx.name("rate"))
    await _expect_found(ctx, ["Crate", "Crater"], name=ctx.name("cra*"))
    await _expect_found(ctx, ["Lid"], path=ctx.path("Crate", "Lid"))
    await _expect_found(ctx, ["Crate", "Crater"], path=f"{ctx.group}/*")
    await _expect_found(ctx, ["Crate"], path=f"{ctx.group}/*", component="mesh")
    near = {"position": ctx.world_point([3, 4, 1]), "radius": 1.5}
    await _expect_found(ctx, ["Lid"], name=ctx.name("*"), near=near)
    page = await ctx.query(name=ctx.name("Lid"), near=near)
    wanted = {"path": ctx.path("Crate", "Lid"), "worldPosition": ctx.world_point([3, 4, 0]), "distance": 1}
    expect("`results`", page.wire()["results"], [wanted])


async def path_patterns(ctx: CheckContext) -> None:
    """Any name of a path may have a *, and ** stands for any number of names."""
    await ctx.batch(
        ctx.creation("Oak"),
        ctx.creation("Elm"),
        ctx.creation("Crown", parent=ctx.path("Oak")),
        ctx.creation("Nest", parent=ctx.path("Oak", "Crown")),
    )
    group, nest = ctx.group, ctx.name("Nest")
    await _expect_found(ctx, ["Oak"], path=ctx.path("o*"))
    await _expect_found(ctx, ["Crown"], path=f"{group}/*/{ctx.name('Crown')}")
    await _expect_found(ctx, [], path=f"{group}/*/{nest}")
    await _expect_found(ctx, ["Oak", "Elm"], path=f"/{group}*/*/")
    await _expect_found(ctx, ["Nest"], path=f"**/{nest}")
    await _expect_found(ctx, ["Elm"], path=f"{group}/**/{ctx.name('Elm')}")
    await _expect_found(ctx, ["Crown", "Nest"], path=f"{ctx.path('Oak')}/**")
    await _expect_found(ctx, ["Crown", "Nest"], path=f"{group}/**/*/**/*")


async def tags(ctx: CheckContext) -> None:
    """Tags are replaced whole, and can be searched for."""
    await ctx.needs_to_set("tags", tags=["loot"])
    key = await ctx.create("Coin", tags=["loot", "gold"])
    await ctx.create("Rock")
    await _expect_found(ctx, ["Coin"], name=ctx.name("*"), tag="gold")
    await _expect_found(ctx, ["Coin"], name=ctx.name("*"), tag="GO*")
    await ctx.update(key, tags=["spent"])
    expect("`tags`", (await ctx.inspect(key)).tags, ["spent"])
    await _expect_found(ctx, [], name=ctx.name("*"), tag="gold")


async def layers(ctx: CheckContext) -> None:
    """A layer is kept, and can be searched for."""
    await ctx.needs_to_set("layers", layer=7)
    key = await ctx.create("Ghost", layer=7)
    await ctx.create("Rock")
    expect("`layer`", (await ctx.inspect(key)).layer, 7)
    await _expect_found(ctx, ["Ghost"], name=ctx.name("*"), layer=7)


async def includes(ctx: CheckContext) -> None:
    """`include` adds to each match what inspecting it would give, and nothing that was not asked for."""
    cart = await ctx.create("Cart", position=[1, 0, 0], active=False)
    await ctx.create("Wheel", parent=cart, primitive="sphere", position=[0, 2, 0], scale=[2, 2, 2], color="#ff0000")
    if (await ctx.query(name=ctx.name("Cart"), include=["transform"])).results[0].position is None:
        raise LackingError("It ignores `include`.")  # An engine that was written before there was one still passes.
    parts = {
        "tags": ["tags"],
        "bounds": ["bounds"],
        "transform": ["parent", "position", "rotation", "scale", "active"],
        "components": ["components"],
    }
    for part, fields in parts.items():
        for word in ("Cart", "Wheel"):
            match = (await ctx.query(name=ctx.name(word), include=[part])).results[0]
            whole, found = (await ctx.inspect(match.id)).wire(), match.wire()
            wanted = {
                field: whole[field] for field in ("id", "name", "path", "worldPosition", *fields) if field in whole
            }
            expect(f'the fields with "{part}"', sorted(found), sorted(wanted))
            expect(f'the object, against its match with "{part}"', wanted, found)
            expect("the components", sorted(found.get("components", ())), sorted(wanted.get("components", ())))


async def paging(ctx: CheckContext) -> None:
    """Pages give every match once, even if an object that was listed is destroyed between them."""
    words = [f"Post{number}" for number in range(7)]
    await ctx.batch(*map(ctx.creation, words))
    page = await ctx.query(name=ctx.name("Post*"), limit=3)
    expect("`total` and the length of the page", [page.total, len(page.results)], [7, 3])
    await ctx.destroy(page.results[0].id)
    names = [each.name for each in page.results]
    for length in (3, 1):
        expect_that(page.cursor, "a `cursor`, since there are more", page)
        page = await ctx.query(name=ctx.name("Post*"), limit=3, cursor=page.cursor)
        expect("the length of the page", len(page.results), length)
        names += [each.name for each in page.results]
    expect("the last page's `cursor`", page.cursor, None)
    expect("the names on all pages", sorted(names), list(map(ctx.name, words)))
    await expect_error(ctx.query(cursor="no cursor"), ErrorCode.INVALID_ARGUMENTS)


async def inspection(ctx: CheckContext) -> None:
    """An id, a path and a name find the same object, with its parent and children."""
    house = await ctx.create("House", active=False)
    door = await ctx.create("Door", parent=house)
    wanted = {"id": door, "name": ctx.name("Door"), "path": ctx.path("House", "Door"), "parent": house}
    for target in (door, wanted["path"], f"/{wanted['path']}", wanted["name"], wanted["name"].upper()):
        found = await ctx.inspect(target)
        expect("the object", found.wire(), wanted | {"active": True, "activeInHierarchy": False, "childCount": 0})
    children = [{"id": door, "name": wanted["name"], "path": wanted["path"]}]
    expect("the parent", (await ctx.inspect(house)).wire(), {"active": False, "childCount": 1, "children": children})
    await expect_error(ctx.inspect(ctx.name("Nothing")), ErrorCode.NOT_FOUND)


async def ambiguity(ctx: CheckContext) -> None:
    """A name that two objects have is refused with their ids, and a path tells them apart."""
    ctx.needs("sharedNames")
    await ctx.batch(ctx.creation("Left"), ctx.creation("Right"))
    keys = [await ctx.create("Door", parent=ctx.path(side)) for side in ("Left", "Right")]
    before = await ctx.snapshot()
    error = await expect_error(ctx.inspect(ctx.name("Door")), ErrorCode.AMBIGUOUS)
    expect_that(all(key in error.message for key in keys), f"a message with the ids {keys}", error.message)
    await expect_error(ctx.destroy(ctx.name("Door")), ErrorCode.AMBIGUOUS)
    await ctx.expect_scene("after the refusal", before)
    expect("`id`", (await ctx.inspect(ctx.path("Right", "Door"))).id, keys[1])


async def rays(ctx: CheckContext) -> None:
    """A ray finds the first surface in its way, and passes through what it ignores."""
    ctx.needs("scene_raycast")
    key = await ctx.create("Wall", primitive="cube", position=[0, 0, -5], scale=[2, 2, 2])
    ray = {"origin": ctx.world_point([0.25, 0.5, 0]), "direction": [0, 0, -1], "maxDistance": 10}
    hit = await ctx.call("scene_raycast", RayHit, ray)
    wanted = {"object": {"id": key}, "point": ctx.world_point([0.25, 0.5, -4]), "normal": [0, 0, 1], "distance": 4}
    expect("the hit", hit.wire(), wanted | {"hit": True})
    expect("`hit`", (await ctx.call("scene_raycast", RayHit, ray | {"ignore": [key]})).hit, False)
