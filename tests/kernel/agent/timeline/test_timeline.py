import pytest

from pie_contracts import PieError
from pie_contracts.agent.chat import CONTEXT
from pie_contracts.agent.messages import AssistantMessage, Text, Thinking, ToolCall, ToolResultMessage, UserMessage
from pie_contracts.agent.timeline import TimelineStatus
from pie_kernel.agent.sessions.entries import TurnFacts
from pie_kernel.agent.sessions.file import Session
from pie_kernel.agent.timeline.cursor import Cursor
from pie_kernel.agent.timeline.view import TimelineView
from pie_kernel.core.events import EventLog
from pie_sdk.testing import ScriptedModel
from rig import tidy_host, token_for, web


class Follower:
    """All that a client has to do."""

    def __init__(self):
        self.items, self.turns, self.text, self.snapshots = {}, [], "", 0

    def take(self, changes):
        for change in changes:
            if change["type"] == "snapshot":
                self.items = {item["itemId"]: item for item in change["snapshot"]["items"]}
                self.snapshots += 1
            elif change["type"] == "item":
                self.items[change["item"]["itemId"]] = change["item"]
            elif change["type"] == "delta":
                assert self.items[change["delta"]["itemId"]]["status"] == "running"
                self.text += change["delta"]["text"]
            elif change["type"] == "turn":
                self.turns.append(change["turn"])


@pytest.fixture
def session(tmp_path):
    session = Session.create(tmp_path, tmp_path)
    yield session
    session.close()


def view(session, turn=None, streamed=""):
    status = TimelineStatus(phase="thinking" if turn else "idle", client_turn_id=turn)
    return TimelineView(session, status, streamed, [], EventLog())


def say(session, turn, message):
    return session.append("message", message=message, **({"pie": TurnFacts(turn=turn)} if turn else {}))


def reply(text="", *calls, **fields):
    asked = [ToolCall(id=f"c{index}", name=name, arguments={"n": index}) for index, name in enumerate(calls)]
    return AssistantMessage(content=[Thinking(thinking="HIDDEN"), Text(text=text), *asked], **fields)


def result(index, text="ok", **fields):
    return ToolResultMessage(tool_call_id=f"c{index}", tool_name="any", content=[Text(text=text)], **fields)


def two_turns(session):
    """Yields the view after each step."""
    say(session, "a", UserMessage(content="HIDDEN rules", display_content="Hello"))
    yield view(session, "a")
    yield view(session, "a", "Let")
    session.append("session_info", name="Named")
    yield view(session, "a", "Let me")
    say(session, "a", reply("Let me see.", "look", "take"))
    yield view(session, "a")
    say(session, "a", result(0))
    yield view(session, "a")
    say(session, "a", result(1, is_error=True))
    session.append("custom_message", customType=CONTEXT, content="HIDDEN context", display=False)
    yield view(session, "a", "Do")
    say(session, "a", broken := reply("Don", stop_reason="error", retried=True))
    yield view(session, "a")
    say(session, "a", broken.model_copy(update={"retried": None}))
    yield view(session, "a")
    yield view(session)
    say(session, "b", UserMessage(content="HIDDEN", display_content=""))
    yield view(session, "b", "Fi")
    say(session, "b", reply("Fine."))
    yield view(session)


@pytest.mark.parametrize("every", [1, 2, 3, 4, 20])
def test_however_seldom_a_follower_reads_it_ends_with_the_snapshot(session, every):
    follower, cursor, told = Follower(), view(session).cursor(), []

    def read(now):
        nonlocal cursor
        changes, cursor = now.since(Cursor.decode(cursor.encode()))
        told.extend(changes)
        follower.take([change.wire() for change in changes])

    for step, now in enumerate(two_turns(session), 1):
        if step % every == 0:
            read(now)
    read(view(session))

    snapshot = view(session).snapshot().snapshot
    assert list(follower.items.values()) == [item.wire() for item in snapshot.items]
    assert [(item.kind, item.status, item.text or item.tool_name) for item in snapshot.items] == [
        ("user", "succeeded", "Hello"),
        ("assistant", "succeeded", "Let me see."),
        ("tool", "succeeded", "look"),
        ("tool", "failed", "take"),
        ("assistant", "failed", "Don"),
        ("user", "succeeded", None),
        ("assistant", "succeeded", "Fine."),
    ]
    assert (follower.text, follower.snapshots, snapshot.title) == ("Let me see.DonFine.", 0, "Named")
    assert [turn["clientTurnId"] for turn in follower.turns] == ["a", "b"]
    assert "HIDDEN" not in repr([told, snapshot])
    assert view(session).since(cursor)[0] == []


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_snapshot_has_the_latest_50_turns(session, has_ids):
    for number in range(52):
        say(session, has_ids and f"t{number}", UserMessage(content=f"Say {number}"))
        say(session, has_ids and f"t{number}", reply("Yes."))
    snapshot = view(session).snapshot().snapshot
    assert (len(snapshot.items), snapshot.items[0].text) == (100, "Say 2")
    assert (snapshot.has_earlier, snapshot.title) == (True, "Say 0")


def test_a_snapshot_has_500_items_and_a_follower_far_behind_gets_them_all(session):
    follower, cursor = Follower(), view(session).cursor()
    say(session, "a", UserMessage(content="x" * 12_001))
    for _ in range(260):
        say(session, "a", reply("Next.", "look"))
        say(session, "a", result(0, "y" * 4_001))
    items = view(session).snapshot().snapshot.items
    assert (len(items), len(items[-1].result_text), items[-1].is_truncated) == (500, 4_000, True)

    while not follower.turns:
        changes, cursor = view(session).since(cursor)
        follower.take([change.wire() for change in changes])
    first = next(iter(follower.items.values()))
    assert (len(follower.items), len(first["text"]), len(first["summary"])) == (521, 12_000, 512)


def test_a_cursor_from_another_branch_gets_a_snapshot_and_a_made_up_one_an_error(session):
    first = say(session, "a", UserMessage(content="One"))
    say(session, "b", UserMessage(content="Two"))
    cursor = view(session).cursor()
    session.branch_from(first, "custom", customType="any")
    (change,), _ = view(session).since(cursor)
    assert [item.text for item in change.snapshot.items] == ["One"]
    for text in ("", "nonsense", "é", "e30="):
        with pytest.raises(PieError, match="not a timeline's `cursor`"):
            Cursor.decode(text)


@pytest.mark.heavy
async def test_a_player_follows_over_http_and_through_a_restart():
    script = [{"thinking": "HIDDEN", "text": "Once upon a time", "chunk_size": 6, "hang": True, "after": 2}]
    with ScriptedModel(script) as model:
        async with tidy_host(workers=["llm"], model=model) as host, web(host) as http:
            ada, bob = [{"Authorization": "Bearer " + await token_for(host, user)} for user in ("ada", "bob")]
            follower, said, cursor = Follower(), "", None

            async def post(name, arguments, who=ada):
                return (await http.post(f"/rpc/{name}", json=arguments, headers=who)).json()

            async def follow_until(condition):
                nonlocal cursor, said
                while not condition():
                    read = (await post("timeline_read", {"cursor": cursor, "waitSeconds": 30}))["result"]
                    cursor, said = read["cursor"], said + str(read)
                    follower.take(read["changes"])

            await follow_until(lambda: follower.snapshots)
            sent = await post("chat_send", {"text": "HIDDEN", "displayContent": "A story", "clientTurnId": "t"})
            await follow_until(lambda: follower.text == "Once u")
            await host.kill("kernel")
            await follow_until(lambda: follower.turns)

            assert [(turn["clientTurnId"], turn["interrupted"]) for turn in follower.turns] == [("t", True)]
            assert (await post("timeline_read", {"cursor": cursor}))["result"]["changes"] == []
            snapshot = (await post("timeline_read", {}))["result"]["changes"][0]["snapshot"]
            assert list(follower.items.values()) == snapshot["items"]
            assert [item["status"] for item in snapshot["items"]] == ["succeeded", "aborted"]
            assert (snapshot["title"], follower.snapshots) == ("A story", 1)
            assert "HIDDEN" not in said
            theirs = {"sessionId": sent["result"]["sessionId"], "cursor": cursor}
            assert (await post("timeline_read", theirs, bob))["errorCode"] == "SESSION_NOT_FOUND"
