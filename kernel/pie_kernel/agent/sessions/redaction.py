"""A session's messages without secrets, for whatever leaves the host. Only the kernel knows all the secrets."""

from collections.abc import Callable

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
from pie_kernel.calls.audit.known_secrets import spellings
from pie_kernel.calls.audit.recorder import Audit

_MAX_PAGE_BYTES = 8 * 1024 * 1024
"""Large, since each page searches the whole session for secrets, but within what one message on the bus may hold."""


async def redacted_page(session: Session, start: int, audit: Audit) -> RedactedPage:
    """The branch's messages from `start` on, as many as fit. A secret that is recognised in one is taken out of all."""
    messages = [entry.message for entry in session.branch if entry.message]
    hidden, found = _secret_results(messages, audit)
    known = [*audit.secrets.values(), *audit.excerpts.declared_secrets]
    title = session.name or f"Session {session.id}"

    def collect(text: str) -> str:
        found.extend(filter(is_random, secrets_in(text.encode(errors="replace").decode())))
        return ""

    def build() -> RedactedPage:
        collect(title)
        for message in messages:
            _shown(message, collect, hidden)
        secrets = [*known, *spellings(dict.fromkeys(found))]

        def clean(text: str) -> str:
            return redact(text, len(text), frozenset(), secrets)

        page, size = RedactedPage(session_id=session.id, title=clean(title), messages=[], total=len(messages)), 0
        for shown in (_shown(message, clean, hidden) for message in messages[start:]):
            if (size := size + len(pack(shown))) > _MAX_PAGE_BYTES and page.messages:
                break
            page.messages.append(shown)
        return page

    return await trio.to_thread.run_sync(build, abandon_on_cancel=True)


def _shown(message: SessionMessage, clean: Callable[[str], str], hidden: set[int]) -> RedactedMessage:
    """Only what people are shown, with every text put through `clean`. `hidden` has the `id`s of secret results."""
    name, error = "", None
    if isinstance(message, BashExecution):
        name, blocks = message.command, [_block(Text(text=message.output), clean)]
    elif isinstance(message, Summary):
        blocks = [_block(Text(text=message.summary), clean)]
    else:
        blocks = [_block(each, clean) for each in ([Text(text=REDACTED)] if id(message) in hidden else message.content)]
    if isinstance(message, ToolResultMessage):
        name, error = message.tool_name, "" if message.is_error else None
    elif isinstance(message, AssistantMessage):
        name, error = message.model, None if message.whole else clean(message.error_message or "Aborted.")
    return RedactedMessage(role=message.role, blocks=blocks, name=clean(name), error=error)


def _block(block: Text | Thinking | Image | ToolCall, clean: Callable[[str], str]) -> RedactedBlock:
    if isinstance(block, Image):
        return RedactedBlock(type="image", text=block.data, name=block.mime_type)
    if isinstance(block, ToolCall):
        return RedactedBlock(type="toolCall", text=clean(to_json(block.arguments, indent=2)), name=clean(block.name))
    return RedactedBlock(type=block.type, text=clean(block.text if isinstance(block, Text) else block.thinking))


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
