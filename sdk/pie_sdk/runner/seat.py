"""The background half of a conversation: it holds a session, sends to it, and follows its timeline."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NoReturn, Protocol

import trio

from pie_contracts import ErrorCode, PieError, Progress
from pie_contracts.agent.chat import Turn
from pie_contracts.agent.timeline import TimelineChange, TimelineItem
from pie_contracts.model import JsonObject
from pie_sdk.bus.peer import OnProgress, new_call_id
from pie_sdk.runner.backstage import Lane, Work, reporting
from pie_sdk.runner.crew import Crew
from pie_sdk.runner.game_tools import Job
from pie_sdk.runner.toolbox import Answer, Holder
from pie_sdk.tools import Tool

_WAIT_SECONDS = 600
_PACE_SECONDS = 0.008
"""Between reads, so that the kernel merges a fast reply's deltas and this thread seldom takes the GIL."""
_RETRY_SECONDS = 1


class Listener(Protocol):
    """The game's half. Each of these is called from `poll`. `binding` is the request that the news belongs to."""

    def _bound(self, binding: int, session_id: str | None, error: PieError | None) -> None: ...
    def _changed(self, binding: int, change: TimelineChange) -> None: ...
    def _grew(self, binding: int, item_id: str, text: str) -> None: ...
    def _answered(self, turn: Turn, *, quietly: bool = False) -> None: ...
    def _called(self, binding: int, job: Job, answer: Answer) -> None: ...
    def _failed(self, error: PieError) -> None: ...


class Seat:
    def __init__(self, crew: Crew, listener: Listener, host_tools: Sequence[str] | None) -> None:
        """With no `host_tools`, it has all of its role's."""
        self.crew = crew
        self.lane = Lane(crew.backstage, self.report)
        self.session_id: str | None = None
        self.leaving = 0
        """How many orders to leave its session are yet to be carried out."""
        self.tools: dict[str, Tool] = {}
        self.persona = ""
        self._line = crew.line
        self._listener = listener
        self._host_tools = host_tools
        self._binding = 0
        self._unsent: set[str] = set()
        self._told: JsonObject | None = None
        self._standing: dict[str, trio.CancelScope] = {}

    def report(self, error: PieError) -> None:
        self.crew.inbox.put(partial(self._listener._failed, error))

    def hand_over(self, job: Job, answer: Answer) -> None:
        self.crew.inbox.put(partial(self._listener._called, self._binding, job, answer))

    def set_tools(self, tools: dict[str, Tool]) -> None:
        self.tools = tools
        self._line.set_up_again()

    def expect(self, turn_id: str) -> None:
        self._unsent.add(turn_id)

    def withdraw_unsent(self) -> None:
        self._unsent.clear()
        self._line.changes.announce()

    def give_notice(self) -> None:
        """A `bind` or a `leave` is on its way."""
        self.leaving += 1
        self.withdraw_unsent()

    async def _ask(self, name: str, arguments: JsonObject) -> Any:
        """As the player."""
        return await self._line.ask(name, {"sessionId": self.session_id} | arguments, stamp=self.crew.stamp)

    async def bind(self, binding: int, session_id: str | None, position: str | None) -> None:
        """With no id, a new session."""
        await self._leave_session()
        self._binding = binding
        try:
            changes = await (self._resume(session_id, position) if session_id is not None else self._begin())
        except PieError as error:
            self.crew.inbox.put(partial(self._listener._bound, binding, None, error))
        else:
            self._take(changes)
            self.crew.inbox.put(partial(self._listener._bound, binding, self.session_id, None))

    async def session(self) -> str:
        """The one that it has, or else a new one."""
        if not self.session_id:
            self._take(await self._begin())
        assert self.session_id
        return self.session_id

    async def _begin(self) -> JsonObject:
        async def begin() -> JsonObject:
            made = await self._ask("session_new", {"makeCurrent": False, "preferPlay": True})
            return await self._read({"sessionId": made["sessionId"]})

        return await self._line.attempt(begin)

    async def _resume(self, session_id: str, position: str | None) -> JsonObject:
        async def resume() -> JsonObject:
            wanted = {"sessionId": session_id, "makeCurrent": False} | ({"position": position} if position else {})
            return await self._read({"sessionId": (await self._ask("session_resume", wanted))["sessionId"]})

        await self._wait_until_free(session_id)
        changes = await self._line.attempt(resume)
        await self._wait_until_free(changes["sessionId"])  # Two may have asked for it in the same moment.
        return changes

    async def _wait_until_free(self, session_id: str) -> None:
        """A session has one persona and one set of tools, and a conversation that leaves it aborts its turn."""

        def holders() -> list[Holder]:
            return [each for each in self.crew.toolbox.holders if each.session_id == session_id]

        await self._line.changes.until(lambda: not any(each.leaving for each in holders()))
        if holders():
            message = "Another of the game's conversations has this session. Close that one first."
            raise PieError(ErrorCode.SESSION_LOCKED, message)

    async def _read(self, arguments: JsonObject) -> JsonObject:
        changes: JsonObject = await self._ask("timeline_read", arguments)
        return changes

    def _take(self, first: JsonObject) -> None:
        self.session_id, self._told = first["sessionId"], None
        self._pass_on(first)
        self.stand("follow", partial(self._follow, first["cursor"]))

    def stand(self, name: str, work: Work | None) -> None:
        """Run this in the place of the work that had its name, for as long as the session is held."""
        if before := self._standing.pop(name, None):
            before.cancel()
        if work:
            scope = self._standing[name] = trio.CancelScope()

            async def run() -> None:
                with scope:
                    await work()

            self.crew.backstage.spawn(run, self.report)

    async def hold_call(self, name: str, arguments: JsonObject, on_progress: OnProgress | None = None) -> None:
        """Keep a call open with one kernel after another, and return when the first has reported progress."""
        if name in self._standing:
            return
        holds, arguments = trio.Event(), {"sessionId": self.session_id} | arguments

        def progress(report: Progress) -> None:
            holds.set()
            if on_progress and not scope.cancel_called:
                on_progress(report)

        async def hold() -> None:
            try:
                await self._line.attempt(partial(self._line.ask, name, arguments, on_progress=progress))
            except PieError:
                self._standing.pop(name, None)
                raise
            finally:
                holds.set()

        self.stand(name, hold)
        scope = self._standing[name]
        await holds.wait()

    async def _follow(self, cursor: str) -> NoReturn:
        told = ""
        while True:
            try:
                wanted = {"sessionId": self.session_id, "cursor": cursor, "waitSeconds": _WAIT_SECONDS}
                changes = await self._line.attempt(partial(self._read, wanted))
            except PieError as error:
                if error.message != told:
                    told = error.message
                    self.report(error)
                await trio.sleep(_RETRY_SECONDS)
            else:
                await trio.lowlevel.checkpoint_if_cancelled()
                cursor, told = changes["cursor"], ""
                self._pass_on(changes)
                await trio.sleep(_PACE_SECONDS)

    def _pass_on(self, changes: JsonObject) -> None:
        inbox, binding = self.crew.inbox, self._binding
        for data in changes["changes"]:
            if delta := data.get("delta"):
                grew = partial(self._listener._grew, binding, delta["itemId"])
                inbox.put_text((self, binding, delta["itemId"]), delta["text"], grew)
                continue
            if snapshot := data.get("snapshot"):  # One by one, since pydantic holds the GIL until it returns.
                snapshot["items"] = [TimelineItem.model_validate(item) for item in snapshot["items"]]
            inbox.put(partial(self._listener._changed, binding, TimelineChange.model_validate(data)))

    def _name_in_host(self, name: str) -> str:
        return (name in self.tools and self.crew.toolbox.name_in_host(self.tools[name])) or name

    async def _describe(self) -> None:
        if (host_tools := self._host_tools) is None:
            host_tools = await self.crew.toolbox.tools_of_role(self.crew.stamp)
        character = {"persona": self.persona, "tools": [*map(self._name_in_host, self.tools), *host_tools]}
        if character != self._told:
            self._told = None
            await self._line.ask("character_set", {"sessionId": self.session_id} | character)
            self._told = character

    async def describe(self) -> None:
        """For a turn that is running. A later one is told when it is sent."""
        if self.session_id and self._line.welcome:
            await self._line.attempt(self._describe)

    async def send(self, turn_id: str, message: JsonObject, choose: list[JsonObject] | None, before: Work) -> None:
        attempts = 0

        async def send() -> Turn:
            nonlocal attempts
            await self._describe()
            legal = [action | {"tool": self._name_in_host(action["tool"])} for action in choose or ()]
            attempts += 1
            arguments = message | {"sessionId": self.session_id, "clientTurnId": turn_id}
            if choose is None:
                return Turn.model_validate(await self._ask("chat_send", arguments))
            return Turn.model_validate(await line.ask("chat_send", arguments | {"choose": legal}))  # As the game.

        line = self._line
        await line.changes.until(lambda: turn_id not in self._unsent or (line.ready and not self.crew.paused))
        turn = Turn(session_id=self.session_id or "", client_turn_id=turn_id, outcome="aborted")
        try:
            if turn_id in self._unsent:
                turn.session_id = await self.session()
                await reporting(before, self.report)
            if turn_id in self._unsent:
                turn = await line.attempt(send)
        except PieError as error:
            turn.outcome, turn.error, turn.error_code = "failed", error.message, error.code
            attempts = 0
        self._unsent.discard(turn_id)
        if turn.outcome:  # If an earlier attempt began it, the timeline tells of its end, after its items.
            self.crew.inbox.put(partial(self._listener._answered, turn, quietly=attempts > 1))

    async def add_context(self, text: str) -> None:
        arguments = {"sessionId": await self.session(), "text": text}
        await self._line.attempt(partial(self._line.ask, "chat_add_context", arguments, key=new_call_id()))

    async def abort(self, *, disconnect: bool = False) -> None:
        if self.session_id:
            await self._line.attempt(partial(self._ask, "chat_abort", {"disconnect": disconnect}))

    async def _leave_session(self) -> None:
        await reporting(self.abort, self.report)
        for name in list(self._standing):
            self.stand(name, None)
        self.session_id = None
        self.leaving -= 1
        self._line.changes.announce()

    async def leave(self, settle: Work) -> None:
        """`settle` is what else must be done before the Runner may hang up."""
        await self._leave_session()
        await settle()
        self.crew.toolbox.holders.remove(self)
        self._line.set_up_again()
