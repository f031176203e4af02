"""How much someone who is not the owner may ask of the agent: how often, how much at once, and at what length."""

from collections.abc import Sequence
from pathlib import Path

from pie_contracts import ErrorCode, PieError, Stamp
from pie_contracts.agent.chat import UserInput
from pie_contracts.bus.codec import pack
from pie_contracts.bus.wire import OWNER
from pie_host_project.roles.usage import UsageWindow
from pie_kernel.agent.sessions.file import Session
from pie_kernel.agent.sessions.folders import SessionFolders
from pie_kernel.agent.sessions.open_session import OpenSession
from pie_kernel.calls.access.policy import Policy

MAX_TEXT_BYTES = 64 * 1024
MAX_IMAGE_BYTES = 4 * 1024 * 1024
MAX_TURNS_AT_ONCE = 256
MAX_NEW_SESSIONS_PER_MINUTE = 512
_MAX_OWNER_TOOL_ROUNDS = 1000


def _count(minute: UsageWindow, key: str, limit: int, refusal: str) -> None:
    if wait := minute.wait(key, limit):
        raise PieError(ErrorCode.RATE_LIMITED, f"{refusal} Try again in {wait} s.", {"retryAfterSeconds": wait})
    minute.add(key)


class Quotas:
    """Counts each user's messages and new sessions against their role's limits."""

    def __init__(self, policy: Policy, state: Path) -> None:
        self._policy = policy
        self._turns = UsageWindow(state, "messages", 60)
        self._sessions = UsageWindow(state, "sessions", 60)

    def count_message(self, open_session: OpenSession) -> None:
        """Each character has a quota of its own. Only the game makes them, so a player cannot multiply theirs."""
        stamp = open_session.session.stamp
        if role := self._policy.role(stamp.role):
            key, who = (stamp.session, "A character") if open_session.character else ("", "Each user")
            limit = role.turns_per_minute
            refusal = f"{who} may take {limit} turns a minute (turns_per_minute of the role {stamp.role})."
            _count(self._turns, f"{stamp.principal}\n{key}", limit, refusal)

    def count_session(self, caller: Stamp, folders: SessionFolders) -> None:
        if role := self._policy.role(caller.role):
            refusal = f"Each user may start {MAX_NEW_SESSIONS_PER_MINUTE} sessions a minute."
            _count(self._sessions, caller.principal, MAX_NEW_SESSIONS_PER_MINUTE, refusal)
            if len(folders.files(caller.principal)) >= role.stored_sessions:
                limit = f"{role.stored_sessions:,} sessions (stored_sessions of the role {caller.role})"
                raise PieError(ErrorCode.BUDGET_EXCEEDED, f"Each user may keep {limit}. Resume one of them.")

    def tool_rounds(self, stamp: Stamp) -> int:
        return role.tool_rounds if (role := self._policy.role(stamp.role)) else _MAX_OWNER_TOOL_ROUNDS


def check_turns_at_once(stamp: Stamp, busy: Sequence[Session]) -> None:
    if stamp.role != OWNER and sum(each.stamp.principal == stamp.principal for each in busy) >= MAX_TURNS_AT_ONCE:
        message = f"Each user may have {MAX_TURNS_AT_ONCE} turns running at once. Wait for one to end."
        raise PieError(ErrorCode.RATE_LIMITED, message, {"retryAfterSeconds": 1})


def check_size(prompt: UserInput, caller: Stamp) -> None:
    if caller.role == OWNER:
        return
    images = sum(len(pack(image)) for image in prompt.images or ())
    if images > MAX_IMAGE_BYTES:
        raise PieError(ErrorCode.TOO_LARGE, f"A message may have {MAX_IMAGE_BYTES >> 20} MiB of images. Send less.")
    if len(pack(prompt)) - images > MAX_TEXT_BYTES:
        raise PieError(ErrorCode.TOO_LARGE, f"A message may have {MAX_TEXT_BYTES >> 10} KiB of text. Shorten it.")
