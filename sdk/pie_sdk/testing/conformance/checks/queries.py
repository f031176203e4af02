"""Finding objects, and reading one."""

from pie_contracts import ErrorCode
from pie_contracts.world.scene import RayHit
from pie_sdk.testing.conformance.trial import Lacking, Trial, expect, expect_that, refusal


async def _expect_found(trial: Trial, words: list[str], **filters: object) -> None:
    page = await trial.query(**filters)
    expect("the names found", sorted(each.name for each in page.results), sorted(map(trial.name, words)))
    expect("`total`", page.total, len(words))


async def filters(trial: Trial) -> None:
    """Names match whole, in any case and with *. Paths, components and `near` filter too, and all must match."""
    await trial.batch(
        trial.creation("Crate", primitive="cube", position=[3, 0, 0]),
        trial.creation("Crater", position=[0, 0, 9]),
        trial.creation("Lid", primitive="cube", parent=trial.path("Crate"), position=[0, 4, 0]),
    )
    await _expect_found(trial, ["Crate"], name=trial.name("Crate").upper())
    await _expect_found(trial, [], name=trial.name("rate"))
    await _expect_found(trial, ["Crate", "Crater"], name=trial.name("cra*"))
    await _expect_found(trial, ["Lid"], path=trial.path("Crate", "Lid"))
    await _expect_found(trial, ["Crate", "Crater"], path=f"{trial.group}/*")
    await _expect_found(trial, ["Crate"], path=f"{trial.group}/*", component="mesh")
    near = {"position": trial.world_point([3, 4, 1]), "radius": 1.5}
    await _expect_found(trial, ["Lid"], name=trial.name("*"), near=near)
    page = await trial.query(name=trial.name("Lid"), near=near)
    wanted = {"path": trial.path("Crate", "Lid"), "worldPosition": trial.world_point([3, 4, 0]), "distance": 1}
    expect("`results`", page.wire()["results"], [wanted])


async def path_patterns(trial: Trial) -> None:
    """Any name of a path may have a *, and ** stands for any number of names."""
    await trial.batch(
        trial.creation("Oak"),
        trial.creation("Elm"),
        trial.creation("Crown", parent=trial.path("Oak")),
        trial.creation("Nest", parent=trial.path("Oak", "Crown")),
    )
    group, nest = trial.group, trial.name("Nest")
    await _expect_found(trial, ["Oak"], path=trial.path("o*"))
    await _expect_found(trial, ["Crown"], path=f"{group}/*/{trial.name('Crown')}")
    await _expect_found(trial, [], path=f"{group}/*/{nest}")
    await _expect_found(trial, ["Oak", "Elm"], path=f"/{group}*/*/")
    await _expect_found(trial, ["Nest"], path=f"**/{nest}")
    await _expect_found(trial, ["Elm"], path=f"{group}/**/{trial.name('Elm')}")
    await _expect_found(trial, ["Crown", "Nest"], path=f"{trial.path('Oak')}/**")
    await _expect_found(trial, ["Crown", "Nest"], path=f"{group}/**/*/**/*")


async def tags(trial: Trial) -> None:
    """Tags are replaced whole, and can be searched for."""
    await trial.needs_to_set("tags", tags=["loot"])
    key = await trial.create("Coin", tags=["loot", "gold"])
    await trial.create("Rock")
    await _expect_found(trial, ["Coin"], name=trial.name("*"), tag="gold")
    await _expect_found(trial, ["Coin"], name=trial.name("*"), tag="GO*")
    await trial.update(key, tags=["spent"])
    expect("`tags`", (await trial.inspect(key)).tags, ["spent"])
    await _expect_found(trial, [], name=trial.name("*"), tag="gold")


async def layers(trial: Trial) -> None:
    """A layer is kept, and can be searched for."""
    await trial.needs_to_set("layers", layer=7)
    key = await trial.create("Ghost", layer=7)
    await trial.create("Rock")
    expect("`layer`", (await trial.inspect(key)).layer, 7)
    await _expect_found(trial, ["Ghost"], name=trial.name("*"), layer=7)


async def includes(trial: Trial) -> None:
    """`include` adds to each match what inspecting it would give, and nothing that was not asked for."""
    cart = await trial.create("Cart", position=[1, 0, 0], active=False)
    await trial.create("Wheel", parent=cart, primitive="sphere", position=[0, 2, 0], scale=[2, 2, 2], color="#ff0000")
    if (await trial.query(name=trial.name("Cart"), include=["transform"])).results[0].position is None:
        raise Lacking("It ignores `include`.")  # An engine that was written before there was one still passes.
    parts = {
        "tags": ["tags"],
        "bounds": ["bounds"],
        "transform": ["parent", "position", "rotation", "scale", "active"],
        "components": ["components"],
    }
    for part, fields in parts.items():
        for word in ("Cart", "Wheel"):
            match = (await trial.query(name=trial.name(word), include=[part])).results[0]
            whole, found = (await trial.inspect(match.id)).wire(), match.wire()
            wanted = {
                field: whole[field] for field in ("id", "name", "path", "worldPosition", *fields) if field in whole
            }
            expect(f'the fields with "{part}"', sorted(found), sorted(wanted))
            expect(f'the object, against its match with "{part}"', wanted, found)
            expect("the components", sorted(found.get("components", ())), sorted(wanted.get("components", ())))


async def paging(trial: Trial) -> None:
    """Pages give every match once, even if an object that was listed is destroyed between them."""
    words = [f"Post{number}" for number in range(7)]
    await trial.batch(*map(trial.creation, words))
    page = await trial.query(name=trial.name("Post*"), limit=3)
    expect("`total` and the length of the page", [page.total, len(page.results)], [7, 3])
    await trial.destroy(page.results[0].id)
    names = [each.name for each in page.results]
    for length in (3, 1):
        expect_that(page.cursor, "a `cursor`, since there are more", page)
        page = await trial.query(name=trial.name("Post*"), limit=3, cursor=page.cursor)
        expect("the length of the page", len(page.results), length)
        names += [each.name for each in page.results]
    expect("the last page's `cursor`", page.cursor, None)
    expect("the names on all pages", sorted(names), list(map(trial.name, words)))
    await refusal(trial.query(cursor="no cursor"), ErrorCode.INVALID_ARGUMENTS)


async def inspection(trial: Trial) -> None:
    """An id, a path and a name find the same object, with its parent and children."""
    house = await trial.create("House", active=False)
    door = await trial.create("Door", parent=house)
    wanted = {"id": door, "name": trial.name("Door"), "path": trial.path("House", "Door"), "parent": house}
    for target in (door, wanted["path"], f"/{wanted['path']}", wanted["name"], wanted["name"].upper()):
        found = await trial.inspect(target)
        expect("the object", found.wire(), wanted | {"active": True, "activeInHierarchy": False, "childCount": 0})
    children = [{"id": door, "name": wanted["name"], "path": wanted["path"]}]
    expect("the parent", (await trial.inspect(house)).wire(), {"active": False, "childCount": 1, "children": children})
    await refusal(trial.inspect(trial.name("Nothing")), ErrorCode.NOT_FOUND)


async def ambiguity(trial: Trial) -> None:
    """A name that two objects have is refused with their ids, and a path tells them apart."""
    trial.needs("sharedNames")
    await trial.batch(trial.creation("Left"), trial.creation("Right"))
    keys = [await trial.create("Door", parent=trial.path(side)) for side in ("Left", "Right")]
    before = await trial.snapshot()
    error = await refusal(trial.inspect(trial.name("Door")), ErrorCode.AMBIGUOUS)
    expect_that(all(key in error.message for key in keys), f"a message with the ids {keys}", error.message)
    await refusal(trial.destroy(trial.name("Door")), ErrorCode.AMBIGUOUS)
    await trial.expect_scene("after the refusal", before)
    expect("`id`", (await trial.inspect(trial.path("Right", "Door"))).id, keys[1])


async def rays(trial: Trial) -> None:
    """A ray finds the first surface in its way, and passes through what it ignores."""
    trial.needs("scene_raycast")
    key = await trial.create("Wall", primitive="cube", position=[0, 0, -5], scale=[2, 2, 2])
    ray = {"origin": trial.world_point([0.25, 0.5, 0]), "direction": [0, 0, -1], "maxDistance": 10}
    hit = await trial.call("scene_raycast", RayHit, ray)
    wanted = {"object": {"id": key}, "point": trial.world_point([0.25, 0.5, -4]), "normal": [0, 0, 1], "distance": 4}
    expect("the hit", hit.wire(), wanted | {"hit": True})
    expect("`hit`", (await trial.call("scene_raycast", RayHit, ray | {"ignore": [key]})).hit, False)
