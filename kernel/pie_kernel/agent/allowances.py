"""How much someone who is not the owner may ask of the agent: how often, how much at once, and at what length."""

import math
from collections import deque
from collections.abc import Sequence

import trio

from pie_contracts import ErrorCode, PieError, Stamp
from pie_contracts.chat import Prompt
from pie_contracts.codec import pack
from pie_contracts.wire import OWNER
from pie_kernel.agent.conversation import Conversation
from pie_kernel.agent.session import Session
from pie_kernel.agent.session_folders import SessionFolders
from pie_kernel.calls.policy import Policy

MOST_TEXT_BYTES = 64 * 1024
MOST_IMAGE_BYTES = 4 * 1024 * 1024
MOST_TURNS_AT_ONCE = 256
NEW_SESSIONS_A_MINUTE = 512
_OWNERS_TOOL_ROUNDS = 1000


class _Minute:
    """What each key has done in the last minute."""

    def __init__(self) -> None:
        self._times: dict[object, deque[float]] = {}
        """The key that acted longest ago comes first."""

    def count(self, key: object, most: int, refusal: str) -> None:
        now = trio.current_time()
        while self._times and self._times[oldest := next(iter(self._times))][-1] <= now - 60:
            del self._times[oldest]
        times = self._times.get(key) or deque(maxlen=most)
        if len(times) == most and (wait := math.ceil(times[0] + 60 - now)) > 0:
            raise PieError(ErrorCode.RATE_LIMITED, f"{refusal} Try again in {wait} s.", {"retryAfterSeconds": wait})
        times.append(now)
        self._times.pop(key, None)
        self._times[key] = times


class Allowances:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._turns = _Minute()
        self._sessions = _Minute()

    def count_message(self, conversation: Conversation) -> None:
        """Each character has an allowance of its own. Only the game makes them, so a player cannot multiply theirs."""
        stamp = conversation.session.stamp
        if role := self._policy.role(stamp.role):
            key, who = (stamp.session, "A character") if conversation.character else (None, "Each user")
            most = role.turns_per_minute
            refusal = f"{who} may take {most} turns a minute (turns_per_minute of the role {stamp.role})."
            self._turns.count((stamp.principal, key), most, refusal)

    def count_session(self, caller: Stamp, folders: SessionFolders) -> None:
        if role := self._policy.role(caller.role):
            refusal = f"Each user may start {NEW_SESSIONS_A_MINUTE} sessions a minute."
            self._sessions.count(caller.principal, NEW_SESSIONS_A_MINUTE, refusal)
            if len(folders.files(caller.principal)) >= role.stored_sessions:
                limit = f"{role.stored_sessions:,} sessions (stored_sessions of the role {caller.role})"
                raise PieError(ErrorCode.BUDGET_EXCEEDED, f"Each user may keep {limit}. Resume one of them.")

    def tool_rounds(self, stamp: Stamp) -> int:
        return role.tool_rounds if (role := self._policy.role(stamp.role)) else _OWNERS_TOOL_ROUNDS


def check_room(stamp: Stamp, busy: Sequence[Session]) -> None:
    if stamp.role != OWNER and sum(each.stamp.principal == stamp.principal for each in busy) >= MOST_TURNS_AT_ONCE:
        message = f"Each user may have {MOST_TURNS_AT_ONCE} turns running at once. Wait for one to end."
        raise PieError(ErrorCode.RATE_LIMITED, message, {"retryAfterSeconds": 1})


def check_size(prompt: Prompt, caller: Stamp) -> None:
    if caller.role == OWNER:
        return
    images = sum(len(pack(image)) for image in prompt.images or ())
    if images > MOST_IMAGE_BYTES:
        raise PieError(ErrorCode.TOO_LARGE, f"A message may have {MOST_IMAGE_BYTES >> 20} MiB of images. Send less.")
    if len(pack(prompt)) - images > MOST_TEXT_BYTES:
        raise PieError(ErrorCode.TOO_LARGE, f"A message may have {MOST_TEXT_BYTES >> 10} KiB of text. Shorten it.")
