"""`piehost chat`."""

import re
import signal
import sys
from pathlib import Path

import trio

from pie_cli.chat.line_editor import LineEditor
from pie_cli.chat.markdown_printer import MarkdownPrinter
from pie_cli.chat.printer import Printer
from pie_cli.chat.turn import open_session, prepare_model, take_turn, tell_unsent
from pie_cli.host_choice import HostChoice
from pie_cli.hosts import get_health, model_reference, project_host
from pie_cli.subcommand import subcommand
from pie_cli.terminal import tell
from pie_cli.terminal_input import read_line
from pie_contracts import ErrorCode, PieError
from pie_contracts.agent.chat import ChatConfigure, ChatSend, ChatState, InSession
from pie_contracts.agent.commands import CommandList, CommandResult, RunCommand
from pie_contracts.agent.todos import TodoList
from pie_host_process.tasks import background
from pie_host_project.home import state_folder
from pie_sdk import Client

_COMMAND = re.compile(r"/[\w-]*(\s|$)")  # Not a message that begins with a path.
_EXIT_COMMANDS = ("/exit", "/quit")


@subcommand("chat")
async def chat_command(model: str | None, new: bool, host: HostChoice, yes: bool) -> None:
    """Talk with the agent. Starts a host if the project has none. Piped input is taken a line at a time."""
    at_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    async with project_host(host, yes=yes) as client:
        state = await open_session(client, new=new)
        if at_terminal or yes:  # Otherwise the first piped message would be taken for the answer about a download.
            try:
                model = await prepare_model(client, state, model, yes=yes)
            except PieError as error:
                if model:
                    raise
                tell(error.message)  # The commands work without a model.
        if model:
            await client.call(
                "chat_configure", ChatConfigure(session_id=state.session_id, model=model_reference(model))
            )
        chat = _Chat(client, state.session_id, MarkdownPrinter() if sys.stdout.isatty() else Printer())
        if at_terminal:
            await chat.start_editor()
        await chat.run()
    if chat.failed and not at_terminal:
        raise PieError(chat.failed, "Not every line succeeded. See above.")


class _Chat:
    """The loop that reads a line, and sends it as a message or runs it as a slash command."""

    def __init__(self, client: Client, session_id: str, printer: Printer) -> None:
        self.failed: str | None = None
        """The code of the latest failure."""
        self._client = client
        self._session_id = session_id
        self._printer = printer
        self._editor: LineEditor | None = None
        self._draft = ""
        self._step = trio.CancelScope()

    async def start_editor(self) -> None:
        project = Path((await get_health(self._client)).project_path)
        commands = CommandList.model_validate(await self._client.call("command_list")).commands
        self._editor = LineEditor(state_folder(project) / "chat-history", commands, self._interrupt)
        tell(f"{project}. /help lists the commands, Ctrl-C aborts a turn, and Ctrl-D leaves.", dim=True)
        await self._show_session()

    async def run(self) -> None:
        with trio.open_signal_receiver(signal.SIGINT) as signals:

            async def interrupt_on_signal() -> None:
                async for _ in signals:
                    self._interrupt()

            async with background() as nursery:
                nursery.start_soon(interrupt_on_signal)
                while (line := await self._next_line()) is not None and line.lower() not in _EXIT_COMMANDS:
                    if line:
                        await self._handle_line(line)

    def _interrupt(self) -> None:
        self._step.cancel()

    async def _next_line(self) -> str | None:
        """Ctrl-C discards what was typed. With no keyboard there is no Ctrl-D, so there it leaves."""
        draft, self._draft = self._draft, ""
        with trio.CancelScope() as self._step:
            return await (self._editor.message(draft) if self._editor else read_line())
        return "" if self._editor else None

    async def _handle_line(self, line: str) -> None:
        with trio.CancelScope() as self._step:
            try:
                if _COMMAND.match(line):
                    await self._run_command(line)
                else:
                    request = ChatSend(text=line, session_id=self._session_id)
                    read = self._editor.answer if self._editor else read_line
                    await take_turn(self._client, request, self._printer, read)
            except PieError as error:
                self.failed = error.code
                self._printer.note(f"{error.code}: {error.message}")
                self._restore_draft()
            finally:
                self._printer.settle()
        if self._step.cancelled_caught:
            self.failed = ErrorCode.CANCELLED
            tell("Aborted.")
            self._restore_draft()

    def _restore_draft(self) -> None:
        """What was typed meanwhile counted on that work, so it becomes the draft and is not sent."""
        if self._editor:
            self._draft += self._editor.take_typed_ahead()

    async def _run_command(self, line: str) -> None:
        self._printer.busy(line.split()[0])
        result = CommandResult.model_validate(
            await self._client.call(
                "command_run",
                RunCommand(text=line, session_id=self._session_id),
                on_progress=lambda progress: self._printer.busy(progress.message or ""),
            )
        )
        self._printer.write(result.text)
        self._printer.settle()
        self._draft = result.draft or ""
        if not result.ok:
            self.failed = "COMMAND_FAILED"
        if result.session_id != self._session_id:
            self._session_id = result.session_id
            await self._show_session()

    async def _show_session(self) -> None:
        here = InSession(session_id=self._session_id)
        state = ChatState.model_validate(await self._client.call("chat_get_state", here))
        tell(f"Model: {state.model.reference if state.model else 'none'}. Messages: {state.message_count}.", dim=True)
        if state.interrupted:
            tell("The host stopped during the last turn. Send a message to go on.")
        tell_unsent(state.unsent)
        for text in (*state.queues.steering, *state.queues.follow_up):
            tell(f"Queued for the next turn: {text}")
        try:
            if (todos := TodoList.model_validate(await self._client.call("todo_list", here))).items:
                self._printer.todos(todos)
        except PieError as error:
            tell(error.message)
