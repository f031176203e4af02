import pytest

from libraries.world.scene_driver import Driver
from proxy_engine import proxy_engine
from rig import as_model, tidy_host

heavy = pytest.mark.heavy


def create(name):
    return {"action": "create", "name": name}


async def test_a_path_may_have_a_star_in_any_of_its_names():
    trees = [create(f"Tree {n}") | {"parent": "Scenery"} for n in range(5)]
    crowns = [create("Crown") | {"parent": f"Tree {n}"} for n in range(5)]
    async with tidy_host(workers=["scene"]) as host:
        await host.call("scene_object_edit", {"edits": [create("Scenery"), *trees, *crowns]})
        paths = ("Scenery/Tree *", "Scenery/*/Crown", "**/Crown", "Scenery/**", "*", "Crown")
        assert [(await host.call("scene_query", {"path": path}))["total"] for path in paths] == [5, 5, 5, 10, 1, 0]


@heavy
async def test_an_empty_list_of_edits_is_nothing_to_do():
    script = "export async function run(ctx) { return (await ctx.edit([])).created }"
    async with tidy_host(workers=["scene", "script"]) as host:
        status = await as_model(host, "script_run", {"script": script})
        assert (status["ok"], status.get("result"), status["applied"]) == (True, 0, False)
        assert (await as_model(host, "scene_object_edit", {"edits": []}))["created"] == 0
        assert (await as_model(host, "scene_object_edit", create("Boss") | {"edits": []}))["created"] == 1
        async with proxy_engine(host) as engine:
            assert (await host.call("scene_object_edit", {"edits": []}))["created"] == 0
            assert engine.calls == []


@pytest.mark.parametrize(
    ("query", "summary"),
    [
        ({"tag": "ene*"}, "Found 1 object"),
        ({"name": "Door"}, '"*Door*"'),
        ({"name": "House/Red Door"}, "as `path`"),
        ({"path": "Red Door"}, '"**/Red Door"'),
        ({"path": "House/"}, "Found 1 object"),
    ],
)
def test_a_plausible_query_finds_its_object_or_says_what_would(query, summary):
    world = Driver()
    world.create("House")
    world.create("Red Door", parent="House", tags=["Enemy"])
    assert summary in world.query(**query).summary
