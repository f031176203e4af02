"""The calls that one mod makes."""

from collections import deque
from collections.abc import Callable
from typing import Any, NoReturn

from pie_contracts import ErrorCode, JsonObject, PieError
from pie_contracts.world.frames import Touched
from pie_host_game.callers import FRAME_CALLS, Caller, LocalCaller, not_at_once
from pie_host_game.mods.frame_state import FrameState
from pie_host_game.tasks import Task, Tasks, until
from pie_host_javascript.steps import CallRequest, SandboxMessage, SandboxReply, read_sent

MAX_UNANSWERED = 10_000
_PAGE = 500


class ModCall(CallRequest):
    """A mod's call, with the id of its request."""

    id: int = 0
    handles: bool = False
    """The reply is to be the objects that the call finds or makes, each with its place in the watch list."""


class ModCalls:
    """Makes a mod's calls. Scene calls run one at a time, in order. So do the others, if they are `in_order`."""

    def __init__(self, tasks: Tasks, caller: Caller, world: FrameState, on_reply: Callable[[], None]) -> None:
        self.unanswered = 0
        self.in_order = 0
        """Of those, how many run one at a time."""
        self.replies: list[SandboxReply] = []
        self._tasks = tasks
        self._caller = caller
        self._world = world
        self._on_reply = on_reply
        self._queue: deque[ModCall] = deque()
        self._running: list[Task] = [tasks.start(self._answer_in_order())]

    def close(self) -> None:
        """Calls that are unanswered are cancelled."""
        for task in self._running:
            task.cancel()

    def submit(self, message: SandboxMessage, *, in_order: bool) -> ModCall:
        request = read_sent(ModCall, message.data)
        request.id = message.id or 0
        if self.unanswered >= MAX_UNANSWERED:
            raise PieError(ErrorCode.TOO_LARGE, f"{MAX_UNANSWERED:,} of its calls are unanswered. Await some.")
        self.unanswered += 1
        if in_order or request.name in FRAME_CALLS:
            self._queue.append(request)
            self.in_order += 1
        else:
            if len(self._running) > 2 * self.unanswered:
                self._running = [task for task in self._running if not task.done]
            self._running.append(self._tasks.start(self._answer(request)))
        return request

    def take_replies(self) -> list[SandboxReply]:
        replies, self.replies = self.replies, []
        return replies

    def answer_at_once(self, request: ModCall) -> Any:
        """It does not wait for the calls that are unanswered."""
        if not isinstance(self._caller, LocalCaller):
            raise not_at_once(request.name)
        value = self._caller.call_at_once(request.name, request.arguments)
        return self._placed([value]) if request.handles and "id" in value else value

    async def handle_of(self, given: Touched) -> JsonObject:
        """The object as `api.find` would get it. One that has gone stays as it was given."""
        try:
            return (await self._handles("scene_object_inspect", {"target": given.id}))[0]
        except PieError:
            return given.wire()

    async def _answer_in_order(self) -> NoReturn:
        while True:
            await until(self._queue.__len__)
            await self._answer(self._queue.popleft())
            self.in_order -= 1

    async def _answer(self, request: ModCall) -> None:
        try:
            value = await (self._handles if request.handles else self._call)(request.name, request.arguments)
            self.replies.append(SandboxReply(id=request.id, value=value))
        except PieError as error:
            self.replies.append(SandboxReply(id=request.id, error=error.failure()))
        self.unanswered -= 1
        self._on_reply()

    async def _call(self, name: str, arguments: JsonObject) -> Any:
        if name == "api.loadLevel" and self._world.running:
            return await self._world.running.levels.request(read_sent(str, arguments.get("name")))
        if name in FRAME_CALLS:  # Another world may have its name by now.
            self._world.check_running()
        return await self._caller.call(name, arguments)

    async def _handles(self, name: str, arguments: JsonObject) -> list[JsonObject]:
        match name:
            case "scene_query":
                objects = await self._all_matching(arguments)
            case "scene_object_inspect":
                objects = [await self._inspect(arguments)]
            case _:
                objects = (await self._call("scene_object_edit", arguments))["objects"][:1]
        return self._placed(objects)

    async def _inspect(self, arguments: JsonObject) -> Any:
        """For a handle. What is answered at once leaves out all that a handle has no use for."""
        if (running := self._world.running) and isinstance(self._caller, LocalCaller):
            await running.frames.share()
            self._world.check_running()
            try:
                return self._caller.call_at_once("scene_object_inspect", arguments)
            except PieError as error:
                if error.code != ErrorCode.UNSUPPORTED:
                    raise
        return await self._call("scene_object_inspect", arguments)

    def _placed(self, objects: list[JsonObject]) -> list[JsonObject]:
        return [each | {"place": self._world.place_of(each["id"])} for each in objects]

    async def _all_matching(self, query: JsonObject) -> list[JsonObject]:
        objects: list[JsonObject] = []
        paging: JsonObject = {"limit": _PAGE}
        while True:
            page = await self._call("scene_query", query | paging)
            objects += await self._inspected([each["id"] for each in page["results"]])
            if not page.get("cursor"):
                return objects
            paging["cursor"] = page["cursor"]

    async def _inspected(self, ids: list[str]) -> list[JsonObject]:
        answers: dict[str, JsonObject | PieError] = {}

        async def inspect(target: str) -> None:
            try:
                answers[target] = await self._inspect({"target": target})
            except PieError as error:
                answers[target] = error

        with self._tasks.beside(*map(inspect, ids)):  # An engine answers all of them in one of its frames.
            await until(lambda: len(answers) == len(ids))
        for answer in answers.values():
            if isinstance(answer, PieError) and answer.code != ErrorCode.NOT_FOUND:  # Destroyed since the query.
                raise answer
        return [answer for target in ids if isinstance(answer := answers[target], dict)]
