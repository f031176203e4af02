"""Compaction: a summary takes the place of the older messages in a request. They all stay in the file."""

import itertools
from typing import Literal

from pie_contracts import ErrorCode, JsonObject, PieError
from pie_contracts.agent.chat import Compacted
from pie_contracts.agent.messages import AssistantMessage, ToolResultMessage, text_of
from pie_contracts.bus.codec import to_json
from pie_contracts.bus.wire import OWNER
from pie_contracts.workers.llm import ModelInfo
from pie_kernel.agent.models.retries import retry_delay
from pie_kernel.agent.models.selector import ModelSelector
from pie_kernel.agent.prompt.context import context_of, context_tokens, estimate, for_model
from pie_kernel.agent.sessions.entries import SessionEntry
from pie_kernel.agent.sessions.open_session import OpenSession
from pie_kernel.agent.turn.abortable import Abortable
from pie_kernel.calls.access.policy import redact_for

Reason = Literal["manual", "threshold", "overflow"]

RESERVED_TOKENS = 16_384
KEPT_TOKENS = 20_000
_MIN_WINDOW = 4096  # A model with less room than this cannot write a summary either.
_MAX_TOOL_TEXT = 2000

_SYSTEM = """\
You write the notes from which another agent will take over a conversation that it cannot see. Do not continue the \
conversation. Keep: the user's goal and every request that is still open; their constraints and preferences; what has \
been done and decided, and why; what failed; the next steps; and exact names, ids, paths and values."""


def first_kept(entries: list[SessionEntry], kept_tokens: int) -> int:
    """Where the kept messages begin: never at a tool's result, and 0 if nothing is old enough to go."""
    total = 0
    for index in reversed(range(len(entries))):
        total += estimate(entries[index])
        if total >= kept_tokens and not isinstance(entries[index].message, ToolResultMessage):
            return index if any(entry.type != "compaction" for entry in entries[:index]) else 0
    return 0


def _as_text(entry: SessionEntry) -> str:
    message = for_model(entry.message)
    if isinstance(message, ToolResultMessage):
        return f"[Result of {message.tool_name}] {text_of(message)[:_MAX_TOOL_TEXT]}\n\n"
    if isinstance(message, AssistantMessage):
        calls = "".join(f"\n{call.name}({to_json(call.arguments)[:_MAX_TOOL_TEXT]})" for call in message.tool_calls)
        return f"[Agent] {text_of(message)}{calls}\n\n"
    return f"[User] {text_of(message)}\n\n" if message else ""


class Compactor:
    """Decides whether a session is due for compaction, and has the model write the summary."""

    def __init__(self, open_session: OpenSession, model: ModelInfo, models: ModelSelector, work: Abortable) -> None:
        self._open_session = open_session
        self._session = open_session.session
        self._model = model
        self._models = models
        self._work = work

    def _cut(self, reason: Reason) -> tuple[list[SessionEntry], int]:
        entries = context_of(self._session)
        cut = first_kept(entries, min(KEPT_TOKENS, self._model.context_window // 4))
        # The provider has just shown that our estimate is too low, so keep as little as can be.
        return entries, first_kept(entries, 1) if reason == "overflow" and not cut else cut

    def is_due(self, reason: Reason) -> bool:
        window = self._model.context_window
        if not self._open_session.preferences.auto_compaction or window < _MIN_WINDOW:
            return False
        if self._model.compact and self._session.stamp.role == OWNER and not self._open_session.character:
            return False  # It is shown only the latest requests, and never a summary.
        full = reason == "overflow" or context_tokens(self._session) > window - min(RESERVED_TOKENS, window // 4)
        return full and bool(self._cut(reason)[1])

    async def compact(self, reason: Reason, instructions: str | None = None) -> Compacted:
        """If it raises, nothing has changed."""
        open_session = self._open_session
        open_session.compaction = self._work
        open_session.publish("compaction_start", {"reason": reason})
        ending: JsonObject = {"aborted": True, "error": "The compaction was cancelled."}
        try:
            result = await self._compact(reason, instructions)
            ending = {"aborted": False, "result": result.wire()}
            return result
        except PieError as error:
            shown = redact_for(self._session.stamp, error, open_session.events)
            ending = {"aborted": self._work.aborted, "error": shown.message}
            raise
        finally:
            open_session.compaction = None
            open_session.publish("compaction_end", {"reason": reason} | ending)

    async def _compact(self, reason: Reason, instructions: str | None) -> Compacted:
        entries, cut = self._cut(reason)
        if not cut:
            raise PieError(ErrorCode.NOT_RUN, "There is nothing to compact: every message is recent enough to keep.")
        tokens_before, summary = context_tokens(self._session), ""
        history = "".join(map(_as_text, entries[:cut]))
        room = 2 * self._model.context_window  # In characters, which leaves about half of the window for the rest.
        for start in range(0, len(history) or 1, room):
            summary = await self._summarise(summary, history[start : start + room], instructions)
        kept_id = entries[cut].id
        self._session.append("compaction", summary=summary, firstKeptEntryId=kept_id, tokensBefore=tokens_before)
        return Compacted(
            summary=summary,
            first_kept_entry_id=kept_id,
            tokens_before=tokens_before,
            estimated_tokens_after=context_tokens(self._session),
        )

    async def _summarise(self, notes: str, history: str, instructions: str | None) -> str:
        text = f"<notes-so-far>\n{notes}\n</notes-so-far>\n" if notes else ""
        text += f"<conversation>\n{history}</conversation>\nWrite the notes."
        text += f" Take special care of this: {instructions}" if instructions else ""
        for attempt in itertools.count(1):
            try:
                reply = await self._models.ask_once(self._model, _SYSTEM, text, self._session.stamp, self._work)
                break
            except PieError as error:
                delay = retry_delay(error, attempt) if self._open_session.preferences.auto_retry else None
                if delay is None or not await self._work.wait(delay):
                    raise
        if not (summary := text_of(reply).strip()):
            raise PieError(ErrorCode.MODEL_ERROR, "The model wrote no summary, so nothing was compacted. Try again.")
        return summary
