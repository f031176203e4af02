"""Reading what a person types, with editing, history and completion."""

import asyncio
import contextlib
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

import trio
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import ConditionalCompleter, WordCompleter
from prompt_toolkit.filters import Condition
from prompt_toolkit.history import FileHistory
from prompt_toolkit.input.typeahead import get_typeahead, store_typeahead
from prompt_toolkit.key_binding import KeyBindings, KeyPress

from pie_cli.terminal import plain
from pie_contracts.agent.commands import CommandInfo
from pie_host_process.tasks import background
from pie_host_storage.atomic import writing


class _CtrlCError(Exception):
    """Ctrl-C was pressed while a line was being edited."""


class LineEditor:
    """A line editor for the chat's messages, and for answers to the agent's questions."""

    def __init__(self, history: Path, commands: list[CommandInfo], on_ctrl_c: Callable[[], None]) -> None:
        """While a line is being edited Ctrl-C is a key, not a signal. `on_ctrl_c` must cancel the read."""
        with writing(history):
            history.touch(0o600)
        keys = KeyBindings()
        keys.add("escape", "enter")(lambda event: event.current_buffer.insert_text("\n"))
        usages = {f"/{each.name}": each.usage for each in commands}
        descriptions = {f"/{each.name}": each.description for each in commands}
        names = WordCompleter(list(usages), display_dict=usages, meta_dict=descriptions, sentence=True)
        has_begun = Condition(lambda: self._messages.default_buffer.cursor_position > 0)
        self._on_ctrl_c = on_ctrl_c
        self._typed_ahead: list[KeyPress] = []
        self._messages: PromptSession[str] = PromptSession(
            history=FileHistory(history),
            completer=ConditionalCompleter(names, has_begun),
            key_bindings=keys,
            interrupt_exception=_CtrlCError,
        )

    async def message(self, draft: str) -> str | None:
        store_typeahead(self._messages.input, self._typed_ahead)
        self._typed_ahead = []
        return await self._read(self._messages, [("bold", "pie> ")], draft)

    async def answer(self, prompt: str) -> str | None:
        """It stays out of the history. What was typed before the question was shown is kept for the next message."""
        self._collect_typed_ahead()
        return await self._read(PromptSession(interrupt_exception=_CtrlCError), [("bold", plain(prompt))], "")

    def take_typed_ahead(self) -> str:
        """As text, so that its Enter keys send nothing."""
        self._collect_typed_ahead()
        keys, self._typed_ahead = self._typed_ahead, []
        typed = (key.data.replace("\r", "\n") for key in keys)
        return "".join(text for text in typed if text.replace("\n", "").isprintable()).strip()

    def _collect_typed_ahead(self) -> None:
        keyboard = self._messages.input
        self._typed_ahead += get_typeahead(keyboard)
        with keyboard.raw_mode():
            while keys := keyboard.read_keys():
                self._typed_ahead += keys

    async def _read(self, session: PromptSession[str], prompt: list[Any], draft: str) -> str | None:
        try:
            return (await _on_asyncio(session.prompt_async(prompt, default=draft, handle_sigint=False))).strip()
        except EOFError:
            return None
        except _CtrlCError:
            self._on_ctrl_c()
            await trio.sleep_forever()


async def _on_asyncio(coroutine: Coroutine[Any, Any, str]) -> str:
    """prompt_toolkit needs asyncio, which gets a thread. A cancel waits until the terminal has been restored."""
    with contextlib.closing(asyncio.new_event_loop()) as loop:
        task = loop.create_task(coroutine)

        async def pass_on_cancel() -> None:
            try:
                await trio.sleep_forever()
            finally:
                loop.call_soon_threadsafe(task.cancel)

        async with background() as nursery:
            nursery.start_soon(pass_on_cancel)
            with trio.CancelScope(shield=True):
                await trio.to_thread.run_sync(loop.run_until_complete, asyncio.wait([task]))
        await trio.lowlevel.checkpoint_if_cancelled()
        return task.result()
