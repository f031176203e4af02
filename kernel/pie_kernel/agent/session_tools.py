"""The capabilities for keeping, finding and branching sessions."""

import contextlib
from datetime import UTC, datetime
from pathlib import Path

import trio

from pie_contracts import ErrorCode, PieError, Risk
from pie_contracts.chat import InSession
from pie_contracts.messages import AssistantMessage, BashExecution, Summary, ToolResultMessage, UserMessage, text_of
from pie_contracts.sessions import (
    ContextUsage,
    Entries,
    ExportedSession,
    ExportSession,
    Forked,
    ForkSession,
    GetEntries,
    ListSessions,
    NewSession,
    RenameSession,
    ResumeSession,
    SessionChosen,
    SessionInfo,
    SessionList,
    SessionStats,
    SessionTree,
    Tokens,
    TreeNode,
)
from pie_kernel.agent.configuration import Configuration
from pie_kernel.agent.context import context_tokens, counted_tokens
from pie_kernel.agent.entries import Entry
from pie_kernel.agent.export import page_of
from pie_kernel.agent.session import read_line
from pie_kernel.agent.sessions import Sessions
from pie_sdk import tool
from pie_sdk.roots import resolve_inside
from pie_sdk.storage import write_atomically

_GIST_CHARACTERS = 80


class SessionTools:
    def __init__(self, sessions: Sessions, configuration: Configuration) -> None:
        self._sessions = sessions
        self._configuration = configuration

    @tool(kind="rpc", ns="session")
    async def session_new(self, args: NewSession) -> SessionChosen:
        """Start an empty session and make it the current one. Turns in other sessions go on."""
        conversation = self._sessions.new(args.session_id, args.parent_session)
        if args.make_current:
            self._sessions.make_current(conversation)
        return SessionChosen(session_id=conversation.session.id)

    @tool(kind="rpc", ns="session")
    async def session_resume(self, args: ResumeSession) -> SessionChosen:
        """Make an earlier session the current one."""
        async with self._sessions.entered(args.session_id) as conversation:
            if args.make_current:
                self._sessions.make_current(conversation)
            return SessionChosen(session_id=conversation.session.id, skipped=conversation.session.skipped)

    @tool(kind="rpc", ns="session", read_only=True)
    async def session_list(self, args: ListSessions) -> SessionList:
        """List the project's sessions, the latest first."""
        sessions = self._sessions
        return await trio.to_thread.run_sync(_listing, sessions.files(), sessions.current, sessions.busy(), args.limit)

    @tool(kind="rpc", ns="session")
    async def session_rename(self, args: RenameSession) -> SessionChosen:
        """Give a session a name."""
        async with self._sessions.entered(args.session_id) as conversation:
            conversation.session.append("session_info", name=args.name.strip())
            conversation.publish("session_renamed", {"name": args.name.strip()})
            return SessionChosen(session_id=conversation.session.id)

    @tool(kind="rpc", ns="session")
    async def session_fork(self, args: ForkSession) -> Forked:
        """Copy a session, whole or up to one of the user's messages, and make the copy current."""
        async with self._sessions.entered(args.session_id) as conversation:
            session, text = conversation.session, None
            if args.entry_id is None:
                if conversation.turn:
                    raise PieError(ErrorCode.SESSION_TURN_ACTIVE, "Wait for the turn to end, or fork at a message.")
                last = session.branch[-1] if session.branch else None
            elif (entry := session.entries.get(args.entry_id)) and isinstance(entry.message, UserMessage):
                last, text = entry.parent, text_of(entry.message)
            else:
                raise PieError(
                    ErrorCode.NOT_FOUND, f'"{args.entry_id}" is not a message of the user. See session_tree.'
                )
        branch: list[Entry] = []
        while last:
            branch.append(last)
            last = last.parent
        fork = self._sessions.new(args.new_session_id, str(session.path), branch[::-1])
        if args.make_current:
            self._sessions.make_current(fork)
        return Forked(session_id=fork.session.id, text=text, skipped=session.skipped)

    @tool(kind="rpc", ns="session", read_only=True)
    async def session_entries(self, args: GetEntries) -> Entries:
        """Give a session's entries as they are in its file, with every branch and all that was compacted."""
        async with self._sessions.entered(args.session_id) as conversation:
            session = conversation.session
            if args.since is not None and args.since not in session.entries:
                raise PieError(ErrorCode.NOT_FOUND, f'This session has no entry "{args.since}".')
            start = 0 if args.since is None else list(session.entries).index(args.since) + 1
            entries = [entry.data for entry in session.entries.values()][start:]
            return Entries(entries=entries, leaf_id=session.branch[-1].id if session.branch else None)

    @tool(kind="rpc", ns="session", read_only=True)
    async def session_tree(self, args: InSession) -> SessionTree:
        """Outline a session's entries, each with its parent."""
        async with self._sessions.entered(args.session_id) as conversation:
            session = conversation.session
            active = set(session.branch)
            nodes = [
                TreeNode(
                    entry_id=entry.id,
                    parent_id=entry.parent.id if entry.parent else None,
                    kind=entry.message.role if entry.message else entry.type,
                    text=_gist(entry),
                    active=entry in active,
                )
                for entry in session.entries.values()
            ]
            return SessionTree(session_id=session.id, nodes=nodes, leaf_id=session.branch[-1].id if active else None)

    @tool(kind="rpc", ns="session", read_only=True)
    async def session_stats(self, args: InSession) -> SessionStats:
        """Count a session's messages, tokens and cost, and say how full its context is."""
        async with self._sessions.entered(args.session_id) as conversation:
            session, usage = conversation.session, None
            if model := await self._configuration.model_of(conversation):
                tokens = counted_tokens(session) if session.latest("compaction") else context_tokens(session)
                percent = None if tokens is None else 100 * tokens / model.context_window
                usage = ContextUsage(tokens=tokens, context_window=model.context_window, percent=percent)
        messages = [entry.message for entry in session.entries.values() if entry.type == "message"]
        replies = [message for message in messages if isinstance(message, AssistantMessage)]
        kinds = ("input", "output", "cache_read", "cache_write")
        counts = {kind: sum(getattr(reply.usage, kind) for reply in replies) for kind in kinds}
        return SessionStats(
            session_id=session.id,
            session_file=str(session.path),
            user_messages=sum(isinstance(message, UserMessage) for message in messages),
            assistant_messages=len(replies),
            tool_calls=sum(len(reply.tool_calls) for reply in replies),
            tool_results=sum(isinstance(message, ToolResultMessage) for message in messages),
            total_messages=len(messages),
            tokens=Tokens(**counts, total=sum(counts.values())),
            cost=sum(reply.usage.cost.total for reply in replies),
            context_usage=usage,
            skipped=session.skipped,
        )

    @tool(kind="rpc", ns="session", risk=Risk.MEDIUM)
    async def session_export(self, args: ExportSession) -> ExportedSession:
        """Make one self-contained web page of a session."""
        async with self._sessions.entered(args.session_id) as conversation:
            session = conversation.session
        if not (messages := [entry.message for entry in session.branch if entry.message]):
            raise PieError(ErrorCode.NOT_FOUND, "Nothing has been said in this session yet.")
        page = page_of(session.name or f"Session {session.id}", messages)
        if args.path is None:
            return ExportedSession(html=page)
        if (path := resolve_inside(self._sessions.project, args.path)).suffix.lower() not in (".html", ".htm"):
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f'"{args.path}" must end in .html.')
        await trio.to_thread.run_sync(write_atomically, path, page.encode())
        return ExportedSession(path=str(path))


def _gist(entry: Entry) -> str:
    match message := entry.message:
        case None:
            text = str(entry.data.get("name") or entry.data.get("modelId") or entry.data.get("thinkingLevel") or "")
        case BashExecution():
            text = message.command
        case Summary():
            text = message.summary
        case AssistantMessage():
            text = text_of(message) or ", ".join(call.name for call in message.tool_calls)
        case _:
            text = (isinstance(message, UserMessage) and message.display_content) or text_of(message)
    return " ".join(text[: 4 * _GIST_CHARACTERS].split())[:_GIST_CHARACTERS]


def _listing(files: list[Path], current: str | None, busy: set[Path], limit: int) -> SessionList:
    dated = []
    for path in files:
        with contextlib.suppress(OSError):
            dated.append((path.stat().st_mtime, path))
    sessions = [
        SessionInfo(
            session_id=path.stem.partition("_")[2] or path.name,
            session_file=str(path),
            title=_title(path),
            updated_at=datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds"),
            current=str(path) == current,
            busy=path in busy,
        )
        for time, path in sorted(dated, reverse=True)[:limit]
    ]
    return SessionList(sessions=sessions, total=len(dated))


def _title(path: Path) -> str:
    """Read without opening the session, which another process may hold. Empty if nothing has been said."""
    name = first = ""
    with contextlib.suppress(OSError), path.open("rb") as file:
        for line in file:
            if (not first or b'"session_info"' in line[:40]) and (data := read_line(line)):
                entry = Entry(data, None)
                if entry.type == "session_info":
                    name = _gist(entry)
                elif isinstance(entry.message, UserMessage):
                    first = first or _gist(entry)
    return name or first
