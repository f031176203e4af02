from types import SimpleNamespace

import pytest

from pie_contracts import Event, Stamp
from pie_contracts.bus.codec import unpack_as
from pie_host_chat.todo import Todos
from pie_sdk import Call
from rig import refused

STEPS = [{"title": "Dig"}, {"title": "Build", "description": "With stone."}]


def todos_in(state, events=None):
    """As a new process of the worker has them. What they publish is added to `events`."""
    published = [] if events is None else events
    provider = SimpleNamespace(welcome=True, send=lambda _header, body: published.append(unpack_as(Event, body)))
    todos = Todos()
    todos.context = SimpleNamespace(state=state, _provider=provider)
    return todos


def manage(todos, action, session="s", **more):
    arguments = {"action": action, **more}
    return todos.manage_todo_list.run(
        arguments, Call("id", "manage_todo_list", arguments, Stamp(session=session), None)
    )


def states(listed):
    return [(item.id, item.status) for item in listed.items]


async def test_one_step_is_in_progress_across_a_restart_and_the_last_clears_the_list(tmp_path):
    events = []
    created = await manage(todos_in(tmp_path, events), "create", items=STEPS)
    assert states(created) == [(1, "in-progress"), (2, "not-started")]
    todos = todos_in(tmp_path, events)
    assert await manage(todos, "read") == created
    assert states(await manage(todos, "complete_current")) == [(1, "completed"), (2, "in-progress")]
    assert "All 2 steps are done" in (await manage(todos, "complete_current")).summary
    assert (await manage(todos, "read")).items == []
    told = [(event.type, event.session_id, len(event.data["items"])) for event in events]
    assert told == [("todo_changed", "s", 2), ("todo_changed", "s", 2), ("todo_changed", "s", 0)]


async def test_a_session_has_one_list_of_its_own(tmp_path):
    todos = todos_in(tmp_path)
    await manage(todos, "create", items=STEPS)
    assert "Dig" in await refused(manage(todos, "create", items=STEPS), "INVALID_ARGUMENTS")
    await refused(manage(todos, "complete_current", session="other"), "NOT_FOUND")
    await manage(todos, "clear")
    assert len((await manage(todos, "create", items=STEPS[:1])).items) == 1


@pytest.mark.parametrize(("action", "items"), [("create", []), ("create", [{"title": " "}]), ("read", STEPS)])
async def test_items_are_for_create_alone_and_need_titles(tmp_path, action, items):
    await refused(manage(todos_in(tmp_path), action, items=items), "INVALID_ARGUMENTS")


async def test_a_damaged_list_is_named_and_can_be_cleared(tmp_path):
    todos = todos_in(tmp_path)
    await manage(todos, "create", items=STEPS)
    (path,) = tmp_path.rglob("*.json")
    path.write_text("{")
    assert str(path) in await refused(manage(todos, "read"), "INVALID_FILE")
    await manage(todos, "clear")
    assert (await manage(todos, "read")).items == []
