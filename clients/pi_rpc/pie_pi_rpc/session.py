"""A Pi client's session."""

from dataclasses import dataclass, field
from typing import Any, NoReturn

import trio

from pie_contracts import JsonObject
from pie_contracts.bus.events import EventBatch, ReadEvents
from pie_contracts.workers.llm import ModelInfo, ModelList
from pie_host_process.tasks import Changes
from pie_pi_rpc.dialogs import Dialogs
from pie_pi_rpc.events import EventTranslator
from pie_pi_rpc.stdout import StdoutWriter
from pie_sdk import Client

_PAUSE_SECONDS = 1 / 30  # Lets a burst of events be read as one batch.
_CHARACTERS_PER_SECOND = 400_000


@dataclass
class PiSession:
    """The one session that a Pi client has at a time. It writes that session's events to stdout."""

    client: Client
    output: StdoutWriter
    cursor: str
    attached: bool
    """The host has other clients, whose current session this one must not change."""
    stored: bool
    session_id: str = ""
    flags: JsonObject = field(default_factory=dict)
    """Settings from the command line. They win again in every session."""
    chosen: JsonObject = field(default_factory=dict)
    """Settings from commands, which Pi carries from one session to the next."""
    event_lock: trio.Lock = field(default_factory=trio.Lock)
    """Held to keep events back until a response has been written."""
    switched: Changes = field(default_factory=Changes)

    def __post_init__(self) -> None:
        self.dialogs = Dialogs(self.client, self.output)
        self._translator = EventTranslator(self.output.write)

    async def call(self, name: str, /, **arguments: object) -> Any:
        """Call a capability with this session's id."""
        return await self.client.call(name, {"sessionId": self.session_id, **arguments})

    async def known_models(self) -> list[ModelInfo]:
        return ModelList.model_validate(await self.client.call("model_choices")).models

    async def slash_commands(self) -> dict[str, JsonObject]:
        return {command["name"]: command for command in (await self.client.call("command_list"))["commands"]}

    async def run_slash_command(self, text: str) -> None:
        result = await self.call("command_run", text=text)
        if result["sessionId"] != self.session_id:
            await self.switch("session_resume", {"sessionId": result["sessionId"]})
        self.dialogs.notify(result["text"], "info" if result["ok"] else "error")

    async def switch(self, name: str, arguments: JsonObject, *, fresh: bool = False) -> Any:
        """Go to the session that this capability gives. If it does, a run here is ended with all its events."""
        result = await self.client.call(name, arguments | {"makeCurrent": not self.attached})
        if self.session_id:
            await self.call("chat_abort")
            await self.catch_up()
        if result.get("skipped"):
            self.dialogs.notify(result["skipped"], "warning")
        self.session_id = result["sessionId"]
        self.switched.announce()
        # A session that has been used has a model and a thinking level of its own.
        chosen = {key: value for key, value in self.chosen.items() if fresh or key not in ("model", "thinkingLevel")}
        await self.call("chat_configure", **chosen | self.flags)
        return result

    async def open(self, id_or_file: str) -> None:
        """With `--no-session`, a copy is opened."""
        await self.switch("session_resume" if self.stored else "session_fork", {"sessionId": id_or_file})

    async def _read(self, wait_seconds: float) -> EventBatch:
        request = ReadEvents(cursor=self.cursor, wait_seconds=wait_seconds)
        return EventBatch.model_validate(await self.client.call("events_read", request))

    def _feed(self, batch: EventBatch) -> None:
        self.cursor = batch.cursor
        for event in batch.events:
            if event.session_id in (None, self.session_id):
                self.dialogs.feed(event)  # First, so that a notice about a run comes before the run's end.
                self._translator.feed(event)

    async def catch_up(self) -> None:
        """Write every event that has happened by now."""
        async with self.event_lock:
            while True:
                self._feed(batch := await self._read(0))
                if not batch.more:
                    return

    async def follow(self) -> NoReturn:
        while True:
            cursor = self.cursor
            batch = await self._read(600)
            async with self.event_lock:
                if cursor == self.cursor:
                    self._feed(batch)
            await self.output.flush()
            # Each update repeats the message, so the longer it is, the more deltas go in one.
            await trio.sleep(min(1, _PAUSE_SECONDS + self._translator.streamed / _CHARACTERS_PER_SECOND))
