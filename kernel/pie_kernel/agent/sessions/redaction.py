"""A session's messages without secrets, for whatever leaves the host. Only the kernel knows all the secrets."""

from collections.abc import Iterator

import trio

from pie_contracts.agent.messages import (
    AssistantMessage,
    BashExecution,
    Image,
    SessionMessage,
    Summary,
    Text,
    Thinking,
    ToolCall,
    ToolResultMessage,
    text_of,
)
from pie_contracts.agent.sessions import RedactedBlock, RedactedMessage, RedactedPage
from pie_contracts.bus.codec import pack, to_json
from pie_host_project.secrets.files import values_in
from pie_host_project.secrets.redaction import REDACTED, is_random, redact, secrets_in
from pie_kernel.agent.sessions.file import Session
from pie_kernel.calls.audit import Audit
from pie_kernel.calls.audit.known_secrets import spellings

_MAX_PAGE_BYTES = 8 * 1024 * 1024
"""Large, since each page searches the whole session for secrets, but too small to have `MAX_VALUES`."""


async def redacted_page(session: Session, start: int, audit: Audit) -> RedactedPage:
    """The branch's messages from `start` on, as many as fit. A secret that is recognised in one is taken out of all."""
    messages = [entry.message for entry in session.branch if entry.message]
    hidden, found = _secret_results(messages, audit)
    known = [*audit.secrets.values(), *audit.declared_secrets]
    title = session.name or f"Session {session.id}"

    def build() -> RedactedPage:
        plain = [_as_texts(message, hide=id(message) in hidden) for message in messages]
        for text in title, *(getattr(*field) for message in plain for field in _text_fields(message)):
            found.extend(filter(is_random, secrets_in(text.encode(errors="replace").decode())))
        secrets = [*known, *spellings(dict.fromkeys(found))]

        def clean(text: str) -> str:
            return redact(text, len(text), frozenset(), secrets)

        page, size = RedactedPage(session_id=session.id, title=clean(title), messages=[], total=len(plain)), 0
        for message in plain[start:]:
            for holder, name in _text_fields(message):
                setattr(holder, name, clean(getattr(holder, name)))
            if (size := size + len(pack(message))) > _MAX_PAGE_BYTES and page.messages:
                break
            page.messages.append(message)
        return page

    return await trio.to_thread.run_sync(build, abandon_on_cancel=True)


def _text_fields(message: RedactedMessage) -> Iterator[tuple[RedactedMessage | RedactedBlock, str]]:
    """Every field that could hold a secret, as its holder and its name."""
    yield from ((message, name) for name in ("name", "error") if getattr(message, name))
    yield from ((block, name) for block in message.blocks if block.type != "image" for name in ("name", "text"))


def _as_texts(message: SessionMessage, *, hide: bool) -> RedactedMessage:
    """Only the fields that people are shown. Their secrets are still in them."""
    name, error = "", None
    if isinstance(message, BashExecution):
        name, blocks = message.command, [RedactedBlock(type="text", text=message.output)]
    elif isinstance(message, Summary):
        blocks = [RedactedBlock(type="text", text=message.summary)]
    else:
        blocks = [RedactedBlock(type="text", text=REDACTED)] if hide else [_block(each) for each in message.content]
    if isinstance(message, ToolResultMessage):
        name, error = message.tool_name, "" if message.is_error else None
    elif isinstance(message, AssistantMessage):
        name, error = message.model, None if message.whole else message.error_message or "Aborted."
    return RedactedMessage(role=message.role, blocks=blocks, name=name, error=error)


def _block(block: Text | Thinking | Image | ToolCall) -> RedactedBlock:
    if isinstance(block, Image):
        return RedactedBlock(type="image", text=block.data, name=block.mime_type)
    if isinstance(block, ToolCall):
        return RedactedBlock(type="toolCall", text=to_json(block.arguments, indent=2), name=block.name)
    return RedactedBlock(type=block.type, text=block.text if isinstance(block, Text) else block.thinking)


def _secret_results(messages: list[SessionMessage], audit: Audit) -> tuple[set[int], list[str]]:
    """The results that came from secret files, which may have changed since, and the values in them."""
    hidden: set[int] = set()
    values: list[str] = []
    opened: dict[str, bool] = {}
    for message in messages:
        if isinstance(message, BashExecution):
            audit.secrets.opens_a_secret({"command": message.command}, thorough=False)
        elif isinstance(message, AssistantMessage):
            for call in message.tool_calls:
                arguments = call.arguments.get("data") if call.name == "tool_call" else call.arguments
                opened[call.id] = audit.secrets.opens_a_secret(arguments, thorough=False)
        elif isinstance(message, ToolResultMessage) and opened.get(message.tool_call_id) and not message.is_error:
            hidden.add(id(message))
            values += values_in(text_of(message))
    return hidden, values
