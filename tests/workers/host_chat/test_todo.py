import pytest

from module_host import connected, in_thread
from rig import next_event, refused, tidy_host

STEPS = [{"title": "Dig"}, {"title": "Build", "description": "With stone."}]


@pytest.fixture(scope="module")
def shared():
    with in_thread(tidy_host(workers=[])) as host:
        yield host


@pytest.fixture
async def host(shared):
    async with connected(shared) as host:
        await host.call("session_new")
        yield host


async def manage(host, action, **more):
    return await host.call("manage_todo_list", {"action": action, **more})


def states(listed):
    return [(item["id"], item["status"]) for item in listed["items"]]


async def test_one_step_is_in_progress_and_the_last_clears_the_list(host):
    assert states(await manage(host, "create", items=STEPS)) == [(1, "in-progress"), (2, "not-started")]
    assert states(await manage(host, "complete_current")) == [(1, "completed"), (2, "in-progress")]
    assert "All 2 steps are done" in (await manage(host, "complete_current"))["summary"]
    assert (await manage(host, "read"))["items"] == []


async def test_a_list_outlasts_its_worker(host):
    created = await manage(host, "create", items=STEPS)
    await host.kill("host_chat")
    assert await manage(host, "read") == created


async def test_each_change_is_an_event_of_its_session(host):
    session, events = (await host.call("chat_get_state"))["sessionId"], await host.client.events()
    await manage(host, "create", items=STEPS)
    for action in "read", "complete_current", "complete_current":
        await manage(host, action)
    told = [await next_event(events, "todo_changed") for _ in range(3)]
    assert [(event.session_id, len(event.data["items"])) for event in told] == [(session, 2)] * 2 + [(session, 0)]


async def test_a_list_must_be_cleared_before_another_is_created(host):
    await manage(host, "create", items=STEPS)
    assert "Dig" in await refused(manage(host, "create", items=STEPS), "INVALID_ARGUMENTS")
    await manage(host, "clear")
    assert len((await manage(host, "create", items=STEPS[:1]))["items"]) == 1


async def test_another_session_has_a_list_of_its_own(host):
    await manage(host, "create", items=STEPS)
    await host.call("session_new")
    await refused(manage(host, "complete_current"), "NOT_FOUND")


@pytest.mark.parametrize(("action", "items"), [("create", []), ("create", [{"title": " "}]), ("read", STEPS)])
async def test_items_are_for_create_alone_and_need_titles(host, action, items):
    await refused(manage(host, action, items=items), "INVALID_ARGUMENTS")


async def test_a_damaged_list_is_named_and_can_be_cleared(host):
    others = set(host.home.rglob("todos/*.json"))
    await manage(host, "create", items=STEPS)
    (path,) = set(host.home.rglob("todos/*.json")) - others
    path.write_text("{")
    assert str(path) in await refused(manage(host, "read"), "INVALID_FILE")
    await manage(host, "clear")
    assert (await manage(host, "read"))["items"] == []
