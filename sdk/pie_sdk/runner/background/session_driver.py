"""The background half of a conversation."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NoReturn

import trio

from pie_contracts import ErrorCode, JsonObject, PieError, Progress
from pie_contracts.agent.chat import Turn
from pie_contracts.agent.timeline import TimelineChange, TimelineItem
from pie_sdk.bus.peer import OnProgress, new_call_id
from pie_sdk.runner.background.runner_state import RunnerState
from pie_sdk.runner.background.thread import SerialQueue, Work, reporting
from pie_sdk.runner.background.tool_registry import SendOutcome, ToolOwner
from pie_sdk.runner.conversation_state import ConversationState
from pie_sdk.runner.game_tools import QueuedToolCall
from pie_sdk.tools import Tool

_WAIT_SECONDS = 600
_PACE_SECONDS = 0.008
"""Between reads, so that the kernel merges a fast reply's deltas and this thread seldom takes the GIL."""
_RETRY_SECONDS = 1


class SessionDriver:
    """Holds a conversation's session, sends to it and follows its timeline. The game hears of it in `poll`."""

    def __init__(
        self,
        shared: RunnerState,
        game_side: ConversationState,
        on_call: Callable[[int, QueuedToolCall, SendOutcome], None],
        host_tools: Sequence[str] | None,
    ) -> None:
        """With no `host_tools`, it has all of its role's."""
        self.shared = shared
        self.queue = SerialQueue(shared.thread, self.report)
        self.session_id: str | None = None
        self.leaving = 0
        """How many requests to leave its session are still queued."""
        self.tools: dict[str, Tool] = {}
        self.persona = ""
        self._connection = shared.connection
        self._game_side = game_side
        self._on_call = on_call
        self._host_tools = host_tools
        self._generation = 0
        self._unsent: set[str] = set()
        self._sent_character: JsonObject | None = None
        self._tasks: dict[str, trio.CancelScope] = {}

    def report(self, error: PieError) -> None:
        self.shared.inbox.put(partial(self._game_side._handle_error, error))

    def deliver_call(self, call: QueuedToolCall, answer: SendOutcome) -> None:
        self.shared.inbox.put(partial(self._on_call, self._generation, call, answer))

    def set_tools(self, tools: dict[str, Tool]) -> None:
        self.tools = tools
        self._connection.set_up_again()

    def expect(self, turn_id: str) -> None:
        self._unsent.add(turn_id)

    def withdraw_unsent(self) -> None:
        self._unsent.clear()
        self._connection.changes.announce()

    def announce_leaving(self) -> None:
        """A `bind` or a `leave` is on its way."""
        self.leaving += 1
        self.withdraw_unsent()

    async def _request(self, name: str, arguments: JsonObject) -> Any:
        """A call about this session, made as the player."""
        return await self._connection.request(name, {"sessionId": self.session_id} | arguments, stamp=self.shared.stamp)

    async def bind(self, generation: int, session_id: str | None, position: str | None) -> None:
        """Leave the session, and resume this one or, with no id, start a new one."""
        await self._leave_session()
        self._generation = generation
        try:
            changes = await (self._resume(session_id, position) if session_id is not None else self._begin())
        except PieError as error:
            self.shared.inbox.put(partial(self._game_side._handle_binding, generation, None, error))
        else:
            self._adopt(changes)
            self.shared.inbox.put(partial(self._game_side._handle_binding, generation, self.session_id, None))

    async def session(self) -> str:
        """The id of its session. One is started if it has none."""
        if not self.session_id:
            self._adopt(await self._begin())
        assert self.session_id
        return self.session_id

    async def _begin(self) -> Any:
        return await self._connection.attempt(partial(self._open, "session_new", {"preferPlay": True}))

    async def _open(self, name: str, arguments: JsonObject) -> Any:
        """The timeline of the session that this capability gives."""
        opened = await self._request(name, arguments | {"makeCurrent": False})
        return await self._request("timeline_read", {"sessionId": opened["sessionId"]})

    async def _resume(self, session_id: str, position: str | None) -> JsonObject:
        wanted = {"sessionId": session_id} | ({"position": position} if position else {})
        await self._wait_until_free(session_id)
        changes: JsonObject = await self._connection.attempt(partial(self._open, "session_resume", wanted))
        await self._wait_until_free(changes["sessionId"])  # Two may have asked for it in the same moment.
        return changes

    async def _wait_until_free(self, session_id: str) -> None:
        """A session has one persona and one set of tools, and a conversation that leaves it aborts its turn."""

        def conversations() -> list[ToolOwner]:
            return [each for each in self.shared.tools.conversations if each.session_id == session_id]

        await self._connection.changes.until(lambda: not any(each.leaving for each in conversations()))
        if conversations():
            message = "Another of the game's conversations has this session. Close that one first."
            raise PieError(ErrorCode.SESSION_LOCKED, message)

    def _adopt(self, first: JsonObject) -> None:
        self.session_id, self._sent_character = first["sessionId"], None
        self._forward(first)
        self._start_task("follow", partial(self._follow, first["cursor"]))

    def _start_task(self, name: str, work: Work) -> trio.CancelScope:
        """Run this in the place of any task of its name, until the session is left."""
        self.stop_task(name)
        scope = self._tasks[name] = trio.CancelScope()

        async def run() -> None:
            with scope:
                await work()

        self.shared.thread.spawn(run, self.report)
        return scope

    def stop_task(self, name: str) -> None:
        if scope := self._tasks.pop(name, None):
            scope.cancel()

    async def keep_call_open(self, name: str, arguments: JsonObject, on_progress: OnProgress | None = None) -> None:
        """Keep a call open with one kernel after another, and return when the first has reported progress."""
        if name in self._tasks:
            return
        holds, arguments = trio.Event(), {"sessionId": self.session_id} | arguments

        def progress(report: Progress) -> None:
            holds.set()
            if on_progress and not scope.cancel_called:
                on_progress(report)

        async def hold() -> None:
            try:
                await self._connection.call(name, arguments, on_progress=progress)
            except PieError:
                self._tasks.pop(name, None)
                raise
            finally:
                holds.set()

        scope = self._start_task(name, hold)
        await holds.wait()

    async def _follow(self, cursor: str) -> NoReturn:
        reported = ""
        while True:
            try:
                wanted = {"sessionId": self.session_id, "cursor": cursor, "waitSeconds": _WAIT_SECONDS}
                changes = await self._connection.attempt(partial(self._request, "timeline_read", wanted))
            except PieError as error:
                if error.message != reported:
                    reported = error.message
                    self.report(error)
                await trio.sleep(_RETRY_SECONDS)
            else:
                await trio.lowlevel.checkpoint_if_cancelled()
                cursor, reported = changes["cursor"], ""
                self._forward(changes)
                await trio.sleep(_PACE_SECONDS)

    def _forward(self, changes: JsonObject) -> None:
        inbox, generation = self.shared.inbox, self._generation
        for data in changes["changes"]:
            if delta := data.get("delta"):
                append = partial(self._game_side._handle_delta, generation, delta["itemId"])
                inbox.put_text((self, generation, delta["itemId"]), delta["text"], append)
                continue
            if snapshot := data.get("snapshot"):  # One by one, since pydantic holds the GIL until it returns.
                snapshot["items"] = [TimelineItem.model_validate(item) for item in snapshot["items"]]
            inbox.put(partial(self._game_side._handle_change, generation, TimelineChange.model_validate(data)))

    def _name_in_host(self, name: str) -> str:
        return (name in self.tools and self.shared.tools.name_in_host(self.tools[name])) or name

    async def _send_character(self) -> None:
        if (host_tools := self._host_tools) is None:
            host_tools = await self.shared.tools.tools_of_role(self.shared.stamp)
        character = {"persona": self.persona, "tools": [*map(self._name_in_host, self.tools), *host_tools]}
        if character != self._sent_character:
            self._sent_character = None
            await self._connection.request("character_set", {"sessionId": self.session_id} | character)
            self._sent_character = character

    async def sync_character(self) -> None:
        """Give a running turn the present persona and tools. A later turn gets them when it is sent."""
        if self.session_id and self._connection.welcome:
            await self._connection.attempt(self._send_character)

    async def send(self, turn_id: str, message: JsonObject, choose: list[JsonObject] | None, before: Work) -> None:
        attempts = 0

        async def send() -> Turn:
            nonlocal attempts
            await self._send_character()
            legal = [action | {"tool": self._name_in_host(action["tool"])} for action in choose or ()]
            attempts += 1
            arguments = message | {"sessionId": self.session_id, "clientTurnId": turn_id}
            if choose is None:
                return Turn.model_validate(await self._request("chat_send", arguments))
            return Turn.model_validate(await host.request("chat_send", arguments | {"choose": legal}))  # As the game.

        host = self._connection
        await host.changes.until(lambda: turn_id not in self._unsent or (host.ready and not self.shared.paused))
        turn = Turn(session_id=self.session_id or "", client_turn_id=turn_id, outcome="aborted")
        try:
            if turn_id in self._unsent:
                turn.session_id = await self.session()
                await reporting(before, self.report)
            if turn_id in self._unsent:
                turn = await host.attempt(send)
        except PieError as error:
            turn.outcome, turn.error, turn.error_code = "failed", error.message, error.code
            attempts = 0
        self._unsent.discard(turn_id)
        if turn.outcome:  # If an earlier attempt began it, the timeline tells of its end, after its items.
            self.shared.inbox.put(partial(self._game_side._handle_send_result, turn, quietly=attempts > 1))

    async def add_context(self, text: str) -> None:
        arguments = {"sessionId": await self.session(), "text": text}
        await self._connection.call("chat_add_context", arguments, key=new_call_id())

    async def abort(self, *, disconnect: bool = False) -> None:
        if self.session_id:
            await self._connection.attempt(partial(self._request, "chat_abort", {"disconnect": disconnect}))

    async def _leave_session(self) -> None:
        await reporting(self.abort, self.report)
        for name in list(self._tasks):
            self.stop_task(name)
        self.session_id = None
        self.leaving -= 1
        self._connection.changes.announce()

    async def leave(self, settle: Work) -> None:
        """`settle` is what else must be done before the Runner may disconnect."""
        await self._leave_session()
        await settle()
        self.shared.tools.conversations.remove(self)
        self._connection.set_up_again()
