"""The part of a session that the model is shown, and how much room it takes."""

from collections import deque

from pie_contracts import JsonObject
from pie_contracts.agent.chat import CONTEXT, SELECTION, SITUATION
from pie_contracts.agent.messages import (
    OLD_PICTURE,
    AssistantMessage,
    BashExecution,
    CustomMessage,
    Image,
    Message,
    SelectedObject,
    SessionMessage,
    Summary,
    Text,
    Thinking,
    UserMessage,
    text_of,
)
from pie_contracts.bus.codec import to_json
from pie_contracts.bus.limits import MAX_BODY_BYTES
from pie_contracts.bus.wire import AUTHORED
from pie_kernel.agent.sessions.entries import SessionEntry
from pie_kernel.agent.sessions.file import Session

CHARACTERS_PER_TOKEN = 4
_TOKENS_PER_IMAGE = 1200
_MAX_SELECTED = 50
_MAX_PICTURE_BYTES = MAX_BODY_BYTES * 3 // 4  # The rest is for the text.
_SENT = ("assistant", "toolResult")
"""What comes before a message of these roles has been in a request, so nothing may be put there."""


def context_of(session: Session) -> list[SessionEntry]:
    """The branch's messages. After a compaction: its summary, and then the messages that it kept."""
    return [entry for entry in _since_compaction(session) if entry.is_in_context]


def _since_compaction(session: Session) -> list[SessionEntry]:
    branch, compaction = session.branch, session.latest("compaction")
    if not compaction:
        return branch
    first = compaction.data.get("firstKeptEntryId") or compaction.id
    # If that entry's line was damaged, its child still names it.
    start = next(
        n for n, entry in enumerate(branch) if entry is compaction or first in (entry.id, entry.data.get("parentId"))
    )
    end = branch.index(compaction, start)
    kept = (entry for entry in branch[start:end] if entry.is_in_context and entry.type != "compaction")
    return [compaction, *kept, *branch[end + 1 :]]


def request_entries(session: Session) -> list[SessionEntry]:
    """The context, with what `situation` hooks have said since the last compaction.

    Each such entry goes before the user's messages that were waiting for it, so that those are read last.
    """
    entries: list[SessionEntry] = []
    for entry in _since_compaction(session):
        if entry.is_in_context:
            entries.append(entry)
        elif _situation_in(entry):
            at = len(entries)
            while at and entries[at - 1].type in ("message", "custom_message") and entries[at - 1].role not in _SENT:
                at -= 1
            entries.insert(at, entry)
    return entries


def _situation_in(entry: SessionEntry) -> str:
    data = entry.data.get("data") if entry.data.get("customType") == SITUATION else None
    return str(data.get("text") or "") if isinstance(data, dict) else ""


def message_for_model(entry: SessionEntry) -> Message | None:
    if entry.type == "custom" and (text := _situation_in(entry)):
        return _from_the_host(text, SITUATION, 0)
    return for_model(entry.message)


def messages_of(session: Session) -> list[SessionMessage]:
    return [entry.message for entry in context_of(session) if entry.message]


def for_model(message: SessionMessage | None) -> Message | None:
    """What the model reads in its place, if anything."""
    match message:
        case AssistantMessage() if not message.whole:
            return None
        case BashExecution() if message.exclude_from_context:
            return None
        case BashExecution():
            ending = "was cancelled" if message.cancelled else f"exited with {message.exit_code}"
            rest = f" Its whole output is in {message.full_output_path}." if message.truncated else ""
            text = f"I ran `{message.command}`, which {ending}.{rest}\n<output>\n{message.output}\n</output>"
            return _from_the_host(text, message.role, message.timestamp)
        case Summary():
            what = "the conversation so far" if message.role == "compactionSummary" else "a branch that I left"
            text = f"This is a summary of {what}:\n<summary>\n{message.summary}\n</summary>"
            return _from_the_host(text, message.role, message.timestamp)
        case CustomMessage():
            kind = getattr(message, "customType", None) or message.role
            content = f"<context>\n{text_of(message)}\n</context>" if kind == CONTEXT else message.content
            return _from_the_host(content, kind, message.timestamp)
        case UserMessage() if message.selection:
            return message.model_copy(update={"content": [*message.content, _selection_block(message.selection)]})
    return message


def _from_the_host(content: object, custom_type: str, timestamp: int) -> UserMessage:
    """Its `customType` tells the llm worker that the user did not type it."""
    return UserMessage.model_validate({"content": content, "customType": custom_type, "timestamp": timestamp})


def _selection_block(selection: list[SelectedObject]) -> Text:
    lines = [
        f"{each.path} (id {each.id}{'' if each.world in (None, AUTHORED) else f', world {each.world}'})"
        for each in selection[:_MAX_SELECTED]
    ]
    if len(selection) > len(lines):
        lines.append(f"and {len(selection) - len(lines):,} more, which are not listed")
    text = "\n".join(["\n\n<selected_in_editor>", *lines, "</selected_in_editor>"])
    return Text.model_validate({"text": text, "customType": SELECTION})


def leave_out_old_pictures(messages: list[JsonObject], limit: int = _MAX_PICTURE_BYTES) -> None:
    """So that a request fits in one message on the bus. Half go at a time, since each removal spoils a cache."""
    kept: deque[tuple[list[JsonObject], int]] = deque()
    size = 0
    for content in (message["content"] for message in messages):
        for position in (position for position, block in enumerate(content) if block["type"] == "image"):
            kept.append((content, position))
            size += len(content[position]["data"])
            room = limit // 2 if size > limit else limit
            while size > room and len(kept) > 1:
                blocks, oldest = kept.popleft()
                size -= len(blocks[oldest]["data"])
                blocks[oldest] = {"type": "text", "text": OLD_PICTURE}


def estimate(entry: SessionEntry) -> int:
    """About how many tokens the entry takes in a request."""
    characters = 0
    for block in message.content if (message := message_for_model(entry)) else ():
        if isinstance(block, Image):
            characters += _TOKENS_PER_IMAGE * CHARACTERS_PER_TOKEN
        elif isinstance(block, Text | Thinking):
            characters += len(block.text if isinstance(block, Text) else block.thinking)
        else:
            characters += len(block.name) + len(to_json(block.arguments))
    return -(-characters // CHARACTERS_PER_TOKEN)


def counted_tokens(session: Session) -> int | None:
    """The provider's latest count, plus an estimate of what came after. None if it has not counted this context."""
    later = 0
    for entry in reversed(session.branch):
        if entry.type == "compaction":
            break
        reply = entry.message
        if isinstance(reply, AssistantMessage) and reply.whole and reply.usage.total_tokens:
            return reply.usage.total_tokens + later
        later += estimate(entry)
    return None


def context_tokens(session: Session) -> int:
    return counted_tokens(session) or sum(map(estimate, request_entries(session)))
