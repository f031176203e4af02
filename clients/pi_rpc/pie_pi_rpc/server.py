"""Reading commands and answering each once."""

import contextlib
import json
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import trio
from pydantic import ValidationError

from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.codec import outline, parse_message, to_json
from pie_contracts.errors import explain
from pie_contracts.model import JsonObject
from pie_host_process import parent_pipe
from pie_host_process.pipe_reader import InputLine, LineReader
from pie_host_process.tasks import background
from pie_pi_rpc.commands import NOTHING, Commands, Fields, RawJson
from pie_pi_rpc.dialogs import Dialogs
from pie_pi_rpc.launch import Launch, take_seat
from pie_pi_rpc.seat import Seat
from pie_pi_rpc.stdio import Output, ReaderGoneError
from pie_sdk import Client
from pie_sdk.client import attending

log = logging.getLogger(__name__)

_IN_ORDER = frozenset(
    {
        *("steer", "follow_up", "abort", "abort_retry", "abort_bash", "get_commands"),
        *("get_state", "get_messages", "get_last_assistant_text", "get_session_stats", "export_html"),
        *("get_available_models", "set_model", "cycle_model", "set_thinking_level", "cycle_thinking_level"),
        *("set_steering_mode", "set_follow_up_mode", "set_auto_compaction", "set_auto_retry"),
        *("new_session", "switch_session", "fork", "clone", "set_session_name"),
        *("get_fork_messages", "get_entries", "get_tree"),
    }
)
_SLOW_SLASH_COMMANDS = ("/compact", "/self-check")
_GOODBYE_SECONDS = 3
_MAX_ASIDE = 64


async def serve(client: Client, launch: Launch) -> None:
    """Until stdin ends."""
    output = Output()
    seat = Seat(
        client,
        output,
        Dialogs(client, output),
        (await client.call("events_read"))["cursor"],
        launch.attached,
        launch.stored,
    )
    await take_seat(seat, launch)
    # What opening the session stirred up is not this client's doing, and nothing is written until a command arrives.
    seat.cursor = (await client.call("events_read"))["cursor"]
    try:
        with contextlib.suppress(ReaderGoneError):
            async with background() as nursery:
                nursery.start_soon(seat.follow)
                dispatcher = _Dispatcher(seat, Commands(seat, launch.models), nursery)
                nursery.start_soon(dispatcher.attend)
                async for line in LineReader(parent_pipe.take_stdin()):
                    await dispatcher.take(line)
                    await output.flush()
    finally:
        with trio.move_on_after(_GOODBYE_SECONDS, shield=True), contextlib.suppress(PieError):
            await seat.call("chat_abort")


class _Dispatcher:
    def __init__(self, seat: Seat, commands: Commands, nursery: trio.Nursery) -> None:
        self._seat = seat
        self._commands = commands
        self._nursery = nursery
        self._aside = 0

    async def attend(self) -> None:
        """Be the person to ask in this seat's session, and in no other: the host may have more clients."""
        seat = self._seat
        while True:
            async with attending(seat.client, session_id := seat.session_id):
                await seat.moved.until(lambda: seat.session_id != session_id)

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
            self._respond(
                known if isinstance(known.get("type"), str) else known | {"type": "parse"}, error=error.message
            )
            return
        if request["type"] == "extension_ui_response":
            await self._seat.dialogs.answer(request)
            return
        try:
            await self._start(request, Fields.model_validate(request))
        except ValidationError as error:
            self._respond(request, error=explain(error))
        except PieError as error:
            self._respond(request, error=error.message)

    async def _start(self, request: JsonObject, fields: Fields) -> None:
        commands, name = self._commands, request["type"]
        if name in _IN_ORDER:
            await self._answer(request, partial(getattr(commands, name), fields))
        elif name == "bash":
            self._start_aside(partial(self._run_shell, request, fields, shell := trio.CancelScope()))
            commands.shells.add(shell)
        elif name == "compact":
            self._start_aside(partial(self._answer, request, partial(commands.compact, fields)))
        elif name == "prompt" and await commands.is_slash_command(fields):
            answer = partial(self._answer, request, partial(commands.run_slash_command, fields))
            if (fields.message or "").startswith(_SLOW_SLASH_COMMANDS):
                self._start_aside(answer)
            else:  # It may change the session or the model that the next command is meant for.
                await answer()
        elif name == "prompt":
            await self._seat.catch_up()
            async with self._seat.order:  # Its response comes before the first event of its run.
                self._respond(request, await commands.prompt(fields))
        else:
            self._respond(request, error=f"There is no command {name!r}.")

    def _start_aside(self, work: Callable[[], Awaitable[None]]) -> None:
        async def run() -> None:
            try:
                await work()
            finally:
                self._aside -= 1

        if self._aside >= _MAX_ASIDE:
            message = f"{_MAX_ASIDE} commands such as bash may run at once. Wait for a response."
            raise PieError(ErrorCode.RATE_LIMITED, message)
        self._aside += 1
        self._nursery.start_soon(run)

    async def _run_shell(self, request: JsonObject, fields: Fields, shell: trio.CancelScope) -> None:
        await self._answer(request, partial(self._commands.bash, fields, shell))
        self._commands.shells.discard(shell)

    async def _answer(self, request: JsonObject, work: Callable[[], Awaitable[object]]) -> None:
        """The events that a command causes come before its response."""
        data, error = NOTHING, None
        try:
            data = await work()
        except PieError as failure:
            error = failure.message
        except Exception as failure:  # One command's fault must not end the others' session.
            log.exception("%s failed.", request["type"])
            error = f"{request['type']} failed: {failure!r}."
        await self._seat.catch_up()
        self._respond(request, data, error)
        await self._seat.output.flush()

    def _respond(self, request: JsonObject, data: object = NOTHING, error: str | None = None) -> None:
        response: JsonObject = {"id": request["id"]} if request.get("id") is not None else {}
        response |= {"type": "response", "command": request["type"], "success": error is None}
        if error is not None:
            response["error"] = error
        elif isinstance(data, RawJson):
            self._seat.output.write(f'{to_json(response)[:-1]},"data":{data}}}')
            return
        elif data is not NOTHING:
            response["data"] = data
        self._seat.output.write(response)


def _parse(line: bytes) -> Any:
    """JavaScript can send half of an emoji, which is valid JSON but not text. It becomes U+FFFD."""
    try:
        return parse_message(line)
    except ValueError as error:
        with contextlib.suppress(ValueError, RecursionError):
            text = json.dumps(json.loads(line), ensure_ascii=False)
            return parse_message(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode())
        raise error from None
