"""Reading commands and answering each once."""

import contextlib
import json
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import trio
from pydantic import ValidationError

from pie_contracts import ErrorCode, JsonObject, PieError
from pie_contracts.bus.codec import outline, parse_message, to_json
from pie_contracts.errors import explain
from pie_host_process import parent_pipe
from pie_host_process.pipe_reader import InputLine, LineReader
from pie_host_process.tasks import background
from pie_pi_rpc.commands import COMMANDS, Commands, Fields, RawJson
from pie_pi_rpc.launch import LaunchOptions, open_first_session
from pie_pi_rpc.session import PiSession
from pie_pi_rpc.stdout import ReaderGoneError, StdoutWriter
from pie_sdk import Client
from pie_sdk.client import attending

log = logging.getLogger(__name__)

_SLOW_SLASH_COMMANDS = ("/compact", "/self-check")
_ABORT_SECONDS = 3
_MAX_CONCURRENT = 64


async def serve(client: Client, launch: LaunchOptions) -> None:
    """Answer the commands on stdin, until it ends."""
    output = StdoutWriter()
    session = PiSession(client, output, (await client.call("events_read"))["cursor"], launch.attached, launch.stored)
    await open_first_session(session, launch)
    # Skip the events of opening the session: Pi writes nothing until a command arrives.
    session.cursor = (await client.call("events_read"))["cursor"]
    try:
        with contextlib.suppress(ReaderGoneError):
            async with background() as nursery, background() as slow_commands:
                nursery.start_soon(session.follow)
                dispatcher = _Dispatcher(session, Commands(session, launch.models), slow_commands)
                nursery.start_soon(dispatcher.attend)
                async for line in LineReader(parent_pipe.take_stdin()):
                    await dispatcher.take(line)
                    await output.flush()
    finally:
        with trio.move_on_after(_ABORT_SECONDS, shield=True), contextlib.suppress(PieError):
            await session.call("chat_abort")


class _Dispatcher:
    """Runs each line of stdin as a command: most in order, and slow ones concurrently."""

    def __init__(self, session: PiSession, commands: Commands, slow_commands: trio.Nursery) -> None:
        self._session = session
        self._commands = commands
        self._slow_commands = slow_commands

    async def attend(self) -> None:
        """Be the person to ask in this client's session, and in no other: the host may have more clients."""
        session = self._session
        while True:
            async with attending(session.client, session_id := session.session_id):
                await session.switched.until(lambda: session.session_id != session_id)

    async def take(self, line: InputLine) -> None:
        try:
            request = _parse(line.whole())
            if not isinstance(request, dict) or not isinstance(request.get("type"), str):
                raise ValueError("a command is an object with a `type`")
        except ValueError as error:
            self._respond({"type": "parse"}, error=f"This is not a command: {error}.")
            return
        except PieError as error:
            known = outline(line.text)
            kind = known["type"] if isinstance(known.get("type"), str) else "parse"
            self._respond(known | {"type": kind}, error=error.message)
            return
        if request["type"] == "extension_ui_response":
            await self._session.dialogs.answer(request)
            return
        try:
            await self._start(request, Fields.model_validate(request))
        except ValidationError as error:
            self._respond(request, error=explain(error))
        except PieError as error:
            self._respond(request, error=error.message)

    async def _start(self, request: JsonObject, fields: Fields) -> None:
        session, commands, name, text = self._session, self._commands, request["type"], fields.message or ""
        if name not in COMMANDS:
            self._respond(request, error=f"There is no command {name!r}.")
        elif name == "bash":
            commands.shells.add(shell := trio.CancelScope())
            self._answer_later(request, partial(commands.bash, fields, shell))
        elif name == "compact":
            self._answer_later(request, partial(commands.compact, fields))
        elif name != "prompt":
            await self._answer(request, partial(getattr(commands, name), fields))
        elif not (text.startswith("/") and text[1:].partition(" ")[0] in await session.slash_commands()):
            await session.catch_up()
            async with session.event_lock:  # Its response comes before the first event of its run.
                await commands.prompt(fields)
                self._respond(request)
        elif text.startswith(_SLOW_SLASH_COMMANDS):
            self._answer_later(request, partial(session.run_slash_command, text))
        else:  # It may change the session or the model that the next command is meant for.
            await self._answer(request, partial(session.run_slash_command, text))

    def _answer_later(self, request: JsonObject, work: Callable[[], Awaitable[object]]) -> None:
        if len(self._slow_commands.child_tasks) >= _MAX_CONCURRENT:
            message = f"{_MAX_CONCURRENT} commands such as bash may run at once. Wait for a response."
            raise PieError(ErrorCode.RATE_LIMITED, message)
        self._slow_commands.start_soon(self._answer, request, work)

    async def _answer(self, request: JsonObject, work: Callable[[], Awaitable[object]]) -> None:
        """The events that a command causes come before its response."""
        data = error = None
        try:
            data = await work()
        except PieError as failure:
            error = failure.message
        except Exception as failure:  # One command's fault must not end the process.
            log.exception("%s failed.", request["type"])
            error = f"{request['type']} failed: {failure!r}."
        await self._session.catch_up()
        self._respond(request, data, error)
        await self._session.output.flush()

    def _respond(self, request: JsonObject, data: object = None, error: str | None = None) -> None:
        response: JsonObject = {"id": request["id"]} if request.get("id") is not None else {}
        response |= {"type": "response", "command": request["type"], "success": error is None}
        if error is not None:
            response["error"] = error
        elif isinstance(data, RawJson):
            self._session.output.write(f'{to_json(response)[:-1]},"data":{data}}}')
            return
        elif data is not None:
            response["data"] = data
        self._session.output.write(response)


def _parse(line: bytes) -> Any:
    """JavaScript can send half of an emoji, which is valid JSON but not text. It becomes U+FFFD."""
    try:
        return parse_message(line)
    except ValueError as error:
        with contextlib.suppress(ValueError, RecursionError):
            text = json.dumps(json.loads(line), ensure_ascii=False)
            return parse_message(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode())
        raise error from None
