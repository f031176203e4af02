"""Keeping, finding and branching sessions."""

from typing import Literal

from pydantic import Field

from pie_contracts.agent.chat import InSession
from pie_contracts.model import Arguments, JsonObject, Model

_SESSION_ID = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"


class _Choosing(Arguments):
    make_current: bool = Field(default=True, description="False leaves the caller's current session as it is.")


class NewSession(_Choosing):
    """The arguments of `session_new`."""

    session_id: str | None = Field(default=None, pattern=_SESSION_ID, description="Its id. The default is a new UUID.")
    parent_session: str | None = Field(default=None, description="The file of the session that it follows from.")
    prefer_play: bool = Field(default=False, description='Its turns are about the world "play" whenever that exists.')


class ResumeSession(_Choosing):
    """The arguments of `session_resume`."""

    session_id: str = Field(min_length=1, description="Its id, the start of its id, or the path of its .jsonl file.")
    position: str | None = Field(
        default=None,
        min_length=1,
        description="From chat_get_state or a turn's result. The session goes on from there, as a new branch.",
    )


class SessionChosen(Model):
    """The session that was started, resumed or renamed."""

    session_id: str
    skipped: str | None = Field(default=None, description="What was damaged in its file, and left out.")


class SessionInfo(Model):
    """A session, as it is listed."""

    session_id: str
    session_file: str | None = Field(default=None, description="Only the owner is told.")
    principal: str = Field(description="Whose it is.")
    title: str = Field(description="Its name, or else the start of its first message.")
    updated_at: str
    current: bool
    busy: bool


class SessionList(Model):
    """The result of `session_list`."""

    sessions: list[SessionInfo] = Field(description="The latest first.")
    total: int


class ListSessions(Arguments):
    """The arguments of `session_list`."""

    limit: int = Field(default=50, ge=1, description="How many to give.")
    principal: str | None = Field(
        default=None, description="Whose, such as `player:ada`, or `*` for everyone's. Without it, the caller's."
    )


class RenameSession(InSession):
    """The arguments of `session_rename`."""

    name: str = Field(pattern=r"\S", description="Its new name.")


class ForkSession(InSession, _Choosing):
    """The arguments of `session_fork`."""

    new_session_id: str | None = Field(default=None, pattern=_SESSION_ID, description="The copy's id.")
    entry_id: str | None = Field(
        default=None,
        description="A user message. The fork ends just before it. Without it, the whole branch is copied.",
    )


class Forked(SessionChosen):
    """The copy that `session_fork` made."""

    text: str | None = Field(default=None, description="The message that it ends before, to be edited and sent again.")


class GetEntries(InSession):
    """The arguments of `session_entries`."""

    since: str | None = Field(default=None, description="Give only the entries after this one.")


class Entries(Model):
    """The result of `session_entries`."""

    entries: list[JsonObject] = Field(description="As in the file, and in its order.")
    leaf_id: str | None = None


class TreeNode(Model):
    """One entry of a session, in outline."""

    entry_id: str
    parent_id: str | None = None
    kind: str = Field(description="A message's role, or else the entry's type.")
    text: str = Field(description="The start of what it says.")
    active: bool = Field(description="It is on the branch that the next turn continues.")


class SessionTree(Model):
    """The result of `session_tree`."""

    session_id: str
    nodes: list[TreeNode] = Field(description="In the file's order, so each comes after its parent.")
    leaf_id: str | None = None


class Tokens(Model):
    """A session's tokens, summed by kind."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    total: int = 0


class ContextUsage(Model):
    """How full a session's context window is."""

    tokens: int | None = Field(default=None, description="Unknown between a compaction and the next reply.")
    context_window: int
    percent: float | None = None


class SessionStats(Model):
    """The counts span the whole file."""

    session_id: str
    session_file: str
    user_messages: int
    assistant_messages: int
    tool_calls: int
    tool_results: int
    total_messages: int
    tokens: Tokens
    cost: float
    context_usage: ContextUsage | None = None
    skipped: str | None = Field(default=None, description="What was damaged in its file, and left out.")


class ExportSession(InSession):
    """The arguments of `session_export`."""

    path: str | None = Field(default=None, description="The .html file to write, inside the project.")


class ExportedSession(Model):
    """The result of `session_export`: the page, or where it was written."""

    path: str | None = None
    html: str | None = Field(default=None, description="The page itself, if no path was given.")


class ReadRedacted(InSession):
    """The arguments of `session_read_redacted`."""

    start: int = Field(default=0, ge=0, description="How many messages to pass over: those of the earlier pages.")


class RedactedBlock(Model):
    """A block of a message, without secrets."""

    type: Literal["text", "thinking", "image", "toolCall"]
    text: str = Field(description="For a tool call, its arguments as JSON. For an image, base64.")
    name: str = Field(default="", description="A tool call's tool, or an image's MIME type.")


class RedactedMessage(Model):
    """What people are shown of a message, without secrets."""

    role: str
    blocks: list[RedactedBlock]
    name: str = Field(default="", description="A reply's model, a result's tool, or the command that the user ran.")
    error: str | None = Field(default=None, description="Why a reply broke off. Empty for a result that is an error.")


class RedactedPage(Model):
    """The result of `session_read_redacted`."""

    session_id: str
    title: str
    messages: list[RedactedMessage] = Field(description="The oldest first.")
    total: int = Field(description="How many messages all the pages have.")
