"""The capabilities for keeping, finding and branching sessions."""

import trio

from pie_contracts import ErrorCode, PieError
from pie_contracts.agent.chat import InSession
from pie_contracts.agent.messages import AssistantMessage, ToolResultMessage, UserMessage, text_of
from pie_contracts.agent.sessions import (
    ContextUsage,
    Entries,
    Forked,
    ForkSession,
    GetEntries,
    ListSessions,
    NewSession,
    ReadRedacted,
    RedactedPage,
    RenameSession,
    ResumeSession,
    SessionChosen,
    SessionList,
    SessionStats,
    SessionTree,
    Tokens,
    TreeNode,
)
from pie_contracts.bus.wire import OWNER
from pie_kernel.agent.prompt.context import context_tokens, counted_tokens
from pie_kernel.agent.sessions.entries import SessionOptions, ancestry
from pie_kernel.agent.sessions.listing import listing, preview_of
from pie_kernel.agent.sessions.redaction import redacted_page
from pie_kernel.agent.tools import AgentTools
from pie_sdk import Call, tool


class SessionTools(AgentTools):
    """The `session_*` capabilities."""

    @tool(kind="rpc", ns="session", for_roles=True)
    async def session_new(self, args: NewSession, call: Call) -> SessionChosen:
        """Start an empty session and make it the current one. Turns in other sessions go on."""
        if call.stamp.role != OWNER and (args.session_id or args.parent_session):
            raise PieError(ErrorCode.FORBIDDEN, "Only the owner may give `sessionId` or `parentSession`.")
        self._quotas.count_session(call.stamp, self._sessions.folders)
        options = SessionOptions.of(call.stamp, prefer_play=args.prefer_play)
        open_session = self._sessions.new(options, args.session_id, args.parent_session)
        if args.make_current:
            self._sessions.make_current(open_session, call.stamp)
        return SessionChosen(session_id=open_session.session.id)

    @tool(kind="rpc", ns="session", for_roles=True)
    async def session_resume(self, args: ResumeSession, call: Call) -> SessionChosen:
        """Make an earlier session the current one. With a `position`, it also goes back to there."""
        async with self._sessions.entered(args.session_id, call.stamp) as open_session:
            if args.position:
                open_session.go_back(args.position)
            if args.make_current:
                self._sessions.make_current(open_session, call.stamp)
            skipped = open_session.session.skipped if call.stamp.role == OWNER else None
            return SessionChosen(session_id=open_session.session.id, skipped=skipped)

    @tool(kind="rpc", ns="session", read_only=True, summed=True, for_roles=True)
    async def session_list(self, args: ListSessions, call: Call) -> SessionList:
        """List the caller's sessions, the latest first. The owner may ask for someone else's."""
        caller, folders = call.stamp, self._sessions.folders
        if not caller.reaches(whose := args.principal or caller.principal):
            raise PieError(ErrorCode.FORBIDDEN, "Only the owner may list others' sessions. Leave `principal` out.")
        current, busy = folders.current(caller.principal), {session.path for session in self._sessions.busy()}
        found = await trio.to_thread.run_sync(lambda: listing(folders.files(whose), current, busy, args.limit))
        for session in found.sessions if caller.role != OWNER else ():
            session.session_file = None
        return found

    @tool(kind="rpc", ns="session")
    async def session_rename(self, args: RenameSession, call: Call) -> SessionChosen:
        """Give a session a name."""
        async with self._sessions.entered(args.session_id, call.stamp) as open_session:
            open_session.session.append("session_info", name=args.name.strip())
            open_session.publish("session_renamed", {"name": args.name.strip()})
            return SessionChosen(session_id=open_session.session.id)

    @tool(kind="rpc", ns="session")
    async def session_fork(self, args: ForkSession, call: Call) -> Forked:
        """Copy a session, whole or up to one of the user's messages, and make the copy current."""
        async with self._sessions.entered(args.session_id, call.stamp) as open_session:
            session, text = open_session.session, None
            if args.entry_id is None:
                if open_session.turn:
                    raise PieError(ErrorCode.SESSION_TURN_ACTIVE, "Wait for the turn to end, or fork at a message.")
                last = session.leaf
            elif (entry := session.entries.get(args.entry_id)) and isinstance(entry.message, UserMessage):
                last, text = entry.parent, text_of(entry.message)
            else:
                raise PieError(ErrorCode.NOT_FOUND, f'"{args.entry_id}" is not a user message. See session_tree.')
        fork = self._sessions.new(session.options, args.new_session_id, str(session.path), ancestry(last))
        if open_session.character:
            fork.set_character(open_session.character)
        if args.make_current:
            self._sessions.make_current(fork, call.stamp)
        return Forked(session_id=fork.session.id, text=text, skipped=session.skipped)

    @tool(kind="rpc", ns="session", read_only=True)
    async def session_entries(self, args: GetEntries, call: Call) -> Entries:
        """Give a session's entries as they are in its file, with every branch and all that was compacted."""
        async with self._sessions.entered(args.session_id, call.stamp) as open_session:
            session = open_session.session
            if args.since is not None and args.since not in session.entries:
                raise PieError(ErrorCode.NOT_FOUND, f'This session has no entry "{args.since}". See session_tree.')
            start = 0 if args.since is None else list(session.entries).index(args.since) + 1
            entries = [entry.data for entry in session.entries.values()][start:]
            return Entries(entries=entries, leaf_id=session.leaf.id if session.leaf else None)

    @tool(kind="rpc", ns="session", read_only=True, summed=True)
    async def session_tree(self, args: InSession, call: Call) -> SessionTree:
        """Outline a session's entries, each with its parent."""
        async with self._sessions.entered(args.session_id, call.stamp) as open_session:
            session = open_session.session
            active = set(session.branch)
            nodes = [
                TreeNode(
                    entry_id=entry.id,
                    parent_id=entry.parent.id if entry.parent else None,
                    kind=entry.message.role if entry.message else entry.type,
                    text=preview_of(entry),
                    active=entry in active,
                )
                for entry in session.entries.values()
            ]
            return SessionTree(session_id=session.id, nodes=nodes, leaf_id=session.leaf.id if session.leaf else None)

    @tool(kind="rpc", ns="session", read_only=True, summed=True)
    async def session_stats(self, args: InSession, call: Call) -> SessionStats:
        """Count a session's messages, tokens and cost, and say how full its context is."""
        async with self._sessions.entered(args.session_id, call.stamp) as open_session:
            session, usage = open_session.session, None
            if model := await self._models.current(open_session):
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

    @tool(kind="rpc", ns="session", read_only=True, summed=True)
    async def session_read_redacted(self, args: ReadRedacted, call: Call) -> RedactedPage:
        """Give a page of a session's messages, without the secrets that the host knows or recognises."""
        async with self._sessions.entered(args.session_id, call.stamp) as open_session:
            session = open_session.session
        return await redacted_page(session, args.start, self._calls.audit)
