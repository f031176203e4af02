"""The chat tools whose arguments or results are not the same as Pie's."""

from pydantic import Field

from pie_contracts import JsonObject, Model
from pie_contracts.agent.chat import ChatMessages, ChatState, InSession
from pie_contracts.agent.messages import (
    AssistantMessage,
    BashExecution,
    SessionMessage,
    Summary,
    ToolResultMessage,
    text_of,
)
from pie_gateway.unity.alias import alias
from pie_sdk import Call


class RecentMessages(InSession):
    """The arguments of `unity_chat_get_messages`."""

    limit: int = Field(default=20, ge=1, description="How many, from the end.")


class PlainMessage(Model):
    """A message of any kind, as text."""

    role: str
    title: str = ""
    content: str
    summary: str = ""
    is_running: bool = False
    is_error: bool = False


class PlainMessages(Model):
    """A session's latest messages, the oldest first."""

    session_id: str
    messages: list[PlainMessage]


@alias(kind="rpc", read_only=True)
async def unity_chat_get_messages(args: RecentMessages, call: Call) -> PlainMessages:
    """Get the latest messages as plain text. It is `chat_get_messages` in Pie's dialect."""
    chat = ChatMessages.model_validate(await call.call("chat_get_messages", InSession(session_id=args.session_id)))
    lines = [_plain(message) for message in chat.messages[-args.limit :]]
    if chat.streaming:
        lines.append(PlainMessage(role="assistant", content=text_of(chat.streaming), is_running=True))
    return PlainMessages(session_id=chat.session_id, messages=lines[-args.limit :])


@alias(kind="rpc", read_only=True)
async def unity_chat_get_state(args: InSession, call: Call) -> JsonObject:
    """Get a session's state, with the text of its last reply. It is `chat_get_state` in Pie's dialect."""
    state = ChatState.model_validate(await call.call("chat_get_state", args))
    chat = ChatMessages.model_validate(await call.call("chat_get_messages", InSession(session_id=state.session_id)))
    latest = reversed([*chat.messages, chat.streaming])
    text = next((text_of(each) for each in latest if isinstance(each, AssistantMessage)), "")
    return state.wire() | {"isReady": True, "isStreaming": state.is_busy, "lastAssistantText": text}


def _plain(message: SessionMessage) -> PlainMessage:
    match message:
        case AssistantMessage():
            content = text_of(message) or message.error_message or ""
            return PlainMessage(role="assistant", content=content, is_error=not message.whole)
        case ToolResultMessage():
            summary = str(message.details.get("summary", "")) if isinstance(message.details, dict) else ""
            title, content = message.tool_name, text_of(message)
            return PlainMessage(role="tool", title=title, content=content, summary=summary, is_error=message.is_error)
        case BashExecution():
            return PlainMessage(
                role="tool", title=message.command, content=message.output, is_error=bool(message.exit_code)
            )
        case Summary():
            return PlainMessage(role="system", content=message.summary)
        case _:
            return PlainMessage(role="user" if message.role == "user" else "system", content=text_of(message))
