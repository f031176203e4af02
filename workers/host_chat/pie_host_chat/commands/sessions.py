"""The commands that choose a session or change one."""

from pie_contracts.agent.chat import ChatConfigure, ChatState, Compact, Compacted
from pie_contracts.agent.commands import CommandResult
from pie_contracts.agent.sessions import (
    Forked,
    ForkSession,
    ListSessions,
    ResumeSession,
    SessionChosen,
    SessionList,
    SessionTree,
    TreeNode,
)
from pie_contracts.workers.llm import ModelInfo, ModelList
from pie_host_chat.commands.context import CommandContext, bullets, escaped, problems

_MAX_SESSIONS = 20
_MAX_NODES = 200
_SHOWN_KINDS = {"user": "you", "assistant": "agent", "compaction": "compacted", "branch_summary": "summary"}


async def new(context: CommandContext) -> CommandResult:
    """Start a new session."""
    chosen = await context.get(SessionChosen, "session_new")
    return context.reply(f"Started the session `{chosen.session_id}`.", session_id=chosen.session_id)


async def resume(context: CommandContext) -> CommandResult:
    """Go on with an earlier session, or list them."""
    if context.argument:
        chosen = await context.get(SessionChosen, "session_resume", ResumeSession(session_id=context.argument))
        damage = problems([chosen.skipped] if chosen.skipped else [])
        return context.reply(f"Resumed the session `{chosen.session_id}`.", damage, session_id=chosen.session_id)
    found = await context.get(SessionList, "session_list", ListSessions(limit=_MAX_SESSIONS))
    lines = [
        f"`{each.session_id}` {escaped(each.title)}{' **(this one)**' * (each.session_id == context.session_id)}"
        for each in found.sessions
    ]
    advice = f"The latest {len(lines)} of {found.total}. Type `/resume` with the start of an id."
    return context.reply(bullets(lines), advice if lines else "There are no sessions yet.")


async def tree(context: CommandContext) -> CommandResult:
    """Show this session's messages and branches."""
    lines = _outline((await context.get(SessionTree, "session_tree", context.here)).nodes)
    if not lines:
        return context.reply("This session has no messages yet.")
    cut = f"The latest {_MAX_NODES} of {len(lines)} messages:" if len(lines) > _MAX_NODES else ""
    advice = "To try one of your messages another way, type `/fork` with its id."
    return context.reply(cut, bullets(lines[-_MAX_NODES:]), advice)


def _outline(nodes: list[TreeNode]) -> list[str]:
    """In the file's order. A message that does not follow from the line above names the one that it follows."""
    lines = []
    nearest_shown: dict[str | None, str | None] = {}
    previous = None
    for node in nodes:
        follows = nearest_shown[node.entry_id] = nearest_shown.get(node.parent_id)
        if node.kind in _SHOWN_KINDS and node.text.strip():
            jump = "" if follows == previous else f" (after `{follows}`)" if follows else " (from the start)"
            left = "" if node.active else " *(on another branch)*"
            lines.append(f"`{node.entry_id}`{jump} **{_SHOWN_KINDS[node.kind]}:** {escaped(node.text)}{left}")
            previous = nearest_shown[node.entry_id] = node.entry_id
    return lines


async def fork(context: CommandContext) -> CommandResult:
    """Copy this session or another, or branch off just before one of your messages."""
    nodes = (await context.get(SessionTree, "session_tree", context.here)).nodes
    if any(node.entry_id == context.argument for node in nodes):
        request = ForkSession(session_id=context.session_id, entry_id=context.argument)
    else:
        request = ForkSession(session_id=context.argument or context.session_id)
    forked = await context.get(Forked, "session_fork", request)
    text = f"Forked into the session `{forked.session_id}`."
    return context.reply(text, session_id=forked.session_id, draft=forked.text)


async def compact(context: CommandContext) -> CommandResult:
    """Replace the older messages with a summary, to make room."""
    context.call.progress(message="Compacting")
    request = Compact(session_id=context.session_id, instructions=context.argument or None)
    done = await context.get(Compacted, "chat_compact", request)
    return context.reply(
        f"Compacted {done.tokens_before:,} tokens to about {done.estimated_tokens_after:,}.", done.summary
    )


async def model(context: CommandContext) -> CommandResult:
    """Change this session's model, or list the models."""
    if context.argument:
        request = ChatConfigure(session_id=context.session_id, model=context.argument)
        chosen = (await context.get(ChatState, "chat_configure", request)).model
        return context.reply(f"This session now uses `{chosen.reference if chosen else context.argument}`.")
    choices, current = await context.get(ModelList, "model_choices"), (await context.state()).model
    return context.reply(
        bullets([_described(each, current) for each in choices.models]),
        "Type `/model PROFILE/ID` to change, or run `piehost model add` for another.",
        problems(choices.problems),
    )


def _described(info: ModelInfo, current: ModelInfo | None) -> str:
    in_use = current is not None and info.reference == current.reference
    return f"`{info.reference}`{' **(in use)**' * in_use}{' (not downloaded)' * bool(info.download)}"
