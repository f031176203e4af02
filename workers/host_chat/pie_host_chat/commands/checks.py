"""/self-check and /session-check. Each section tries the real thing, and is reported by itself."""

import secrets
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path

import trio

from pie_contracts import Capability, ErrorCode, PieError
from pie_contracts.agent.chat import ChatMessages, CompleteOnce
from pie_contracts.agent.commands import CommandResult
from pie_contracts.agent.messages import AssistantMessage, Message, Text, ToolResultMessage, UserMessage, text_of
from pie_contracts.agent.sessions import SessionStats
from pie_contracts.agent.todos import ManageTodos, TodoList
from pie_contracts.host.catalog import GetManifest, Manifest
from pie_contracts.workers.files import FileContent, ReadFile, SearchResults, WebSearch, WriteFile
from pie_host_chat.commands.context import CommandContext, bullets, escaped
from pie_host_chat.commands.project import text_in

_Section = Callable[[CommandContext], Awaitable[str]]
"""It returns what it saw, or raises `PieError`."""

_SECONDS_PER_CHECK = 120
_TOOL = "manage_todo_list"  # This worker's own, so that a missing worker does not fail this section too.


async def self_check(context: CommandContext) -> CommandResult:
    """Try the model, the tool route, web search and file understanding."""
    checks = {"Model": _model, "Tool route": _tool_route, "Web search": _web_search, "File understanding": _file}
    return await _report(context, checks)


async def session_check(context: CommandContext) -> CommandResult:
    """Check this session's file, its tool calls and the room left in its context."""
    return await _report(context, {"File": _session_file, "Tool calls": _tool_calls, "Context": _context})


async def _report(context: CommandContext, checks: Mapping[str, _Section]) -> CommandResult:
    lines: list[str] = []
    all_ok = True
    for title, check in checks.items():
        context.call.progress(len(lines) / len(checks), f"Checking: {title.lower()}")
        ok, seen = False, f"There was no answer in {_SECONDS_PER_CHECK} s."
        with trio.move_on_after(_SECONDS_PER_CHECK):
            try:
                ok, seen = True, await check(context)
            except PieError as error:
                seen = error.message
        all_ok &= ok
        lines.append(f"**{title}: {'ok' if ok else 'FAILED'}.** {escaped(seen)}")
    return context.reply(bullets(lines), ok=all_ok)


async def _model(context: CommandContext) -> str:
    reply = await _complete(context, [_user_message("Say hello in one word.")])
    if not text_of(reply).strip():
        raise PieError(ErrorCode.MODEL_ERROR, f"{reply.provider}/{reply.model} sent an empty reply.")
    return f"{reply.provider}/{reply.model} answered."


async def _tool_route(context: CommandContext) -> str:
    tools = (await context.get(Manifest, "manifest", GetManifest(name=_TOOL))).capabilities
    request = _user_message(f'Read the to-do list: call {_TOOL} with the action "read".')
    reply = await _complete(context, [request], tools)
    if [(call.name, call.arguments.get("action")) for call in reply.tool_calls] != [(_TOOL, "read")]:
        raise PieError(ErrorCode.MODEL_ERROR, "The model did not make the call. Choose a model that calls tools.")
    listed = await context.get(TodoList, _TOOL, ManageTodos(action="read"))
    result = ToolResultMessage(
        tool_call_id=reply.tool_calls[0].id, tool_name=_TOOL, content=[Text(text=listed.summary)]
    )
    await _complete(context, [request, reply, result], tools)
    return "The model called a tool, the host ran it, and the model took its result."


async def _web_search(context: CommandContext) -> str:
    found = await context.get(SearchResults, "web_search", WebSearch(query="glTF", limit=3))
    if not found.results:
        raise PieError(ErrorCode.NOT_FOUND, 'The search endpoint found nothing for "glTF". Check its engines.')
    return f"A search found {found.results[0].url}"


async def _file(context: CommandContext) -> str:
    code, name = str(100_000 + secrets.randbelow(900_000)), "self-check.txt"
    await context.call.call("write_file", WriteFile(root="persistent", path=name, content=f"The code is {code}.\n"))
    text = text_in(await context.get(FileContent, "read_file", ReadFile(root="persistent", path=name)))
    if code not in text:
        raise PieError(ErrorCode.STORAGE_FAILED, "read_file did not give what write_file wrote. See `piehost logs`.")
    reply = await _complete(context, [_user_message(f"This is {name}:\n\n{text}\n\nReply with the code in it.")])
    if code not in text_of(reply):
        raise PieError(ErrorCode.MODEL_ERROR, "A file was written and read, but the model did not say what was in it.")
    return "A file was written and read, and the model said what was in it."


def _user_message(text: str) -> UserMessage:
    return UserMessage(content=[Text(text=text)])


async def _complete(
    context: CommandContext, messages: list[Message], tools: Sequence[Capability] = ()
) -> AssistantMessage:
    request = CompleteOnce(session_id=context.session_id, messages=messages, tools=list(tools))
    return await context.get(AssistantMessage, "model_complete", request)


async def _session_file(context: CommandContext) -> str:
    stats = await context.get(SessionStats, "session_stats", context.here)
    if stats.skipped:
        raise PieError(ErrorCode.INVALID_FILE, f"{stats.skipped} `/fork` makes a clean copy of the rest.")
    if stats.total_messages and not Path(stats.session_file).is_file():
        raise PieError(ErrorCode.NOT_FOUND, f"{stats.session_file} is gone. `/fork` saves the session again.")
    return f"{stats.total_messages:,} messages in {stats.session_file}"


async def _tool_calls(context: CommandContext) -> str:
    if (await context.state()).is_busy:
        raise PieError(ErrorCode.SESSION_TURN_ACTIVE, "A turn is running. Check again when it has ended.")
    messages = (await context.get(ChatMessages, "chat_get_messages", context.here)).messages
    replies = [message for message in messages if isinstance(message, AssistantMessage) and message.whole]
    calls = Counter(call.id for reply in replies for call in reply.tool_calls)
    results = Counter(message.tool_call_id for message in messages if isinstance(message, ToolResultMessage))
    if unpaired := (calls - results) + (results - calls):
        raise PieError(
            ErrorCode.INVALID_FILE,
            f"These tool calls do not have exactly one result each: {', '.join(list(unpaired)[:10])}. "
            "If the model refuses the session, `/fork` from an earlier message.",
        )
    return f"{calls.total():,} made, each with one result."


async def _context(context: CommandContext) -> str:
    stats = await context.get(SessionStats, "session_stats", context.here)
    spent = f"{stats.tokens.total:,} tokens and ${stats.cost:.2f} spent in all."
    if not (usage := stats.context_usage) or usage.tokens is None:
        return f"Its size is not known until the next reply. {spent}"
    size = f"{usage.tokens:,} of {usage.context_window:,} tokens in use."
    if usage.tokens >= usage.context_window:
        raise PieError(ErrorCode.TOO_LARGE, f"{size} Type `/compact`, or choose a larger model.")
    return f"{size} {spent}"
