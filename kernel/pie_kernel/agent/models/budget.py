"""What each principal has spent today. Every request that the agent makes of a model goes through here."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from pie_contracts import ErrorCode, Model, PieError, Progress, Stamp
from pie_contracts.agent.messages import AssistantMessage
from pie_contracts.bus.wire import OWNER
from pie_contracts.workers.llm import Delta, ModelInfo
from pie_host_storage.record_log import LogFormat, RecordLog
from pie_kernel.agent.prompt.context import CHARACTERS_PER_TOKEN
from pie_kernel.calls.access.policy import Policy
from pie_kernel.calls.call import RoutedCall

_DAY_SECONDS = 86_400


class _Charge(Model):
    """What a principal spent on a day, which is counted from 1970 in UTC."""

    day: int
    principal: str
    cost: float


_FORMAT = LogFormat("pie-spent", _Charge)


class Budget:
    """Charges each request to its principal, and refuses one when their role's `spend_per_day` is spent."""

    def __init__(self, path: Path, policy: Policy) -> None:
        self._path = path
        self._policy = policy
        self._day = -1
        self._spent: defaultdict[str, float] = defaultdict(float)

    def check(self, stamp: Stamp, model: ModelInfo) -> None:
        """A model that costs nothing is never refused."""
        role = self._policy.role(stamp.role)
        if role and (model.cost.input or model.cost.output) and self._today()[stamp.principal] >= role.spend_per_day:
            raise PieError(
                ErrorCode.BUDGET_EXCEEDED,
                f"Today's budget of {role.spend_per_day:g} is spent (spend_per_day of the role {stamp.role}). "
                "It starts again at midnight UTC.",
                {"retryAfterSeconds": _DAY_SECONDS - int(time.time()) % _DAY_SECONDS},
            )

    async def spend(
        self,
        call: RoutedCall,
        run: Callable[[RoutedCall], Awaitable[Any]],
        model: ModelInfo,
        input_tokens: Callable[[], int],
    ) -> AssistantMessage:
        """Run an `llm_complete`. A provider bills a reply that breaks off but gives no count, so that is estimated."""
        if call.stamp.role == OWNER:
            return AssistantMessage.model_validate(await run(call))
        self.check(call.stamp, model)
        report, written = call.on_progress, 0

        def count(progress: Progress) -> None:
            nonlocal written
            written += sum(len(Delta.model_validate(delta).text) for delta in progress.data or ())
            report(progress)

        def estimate() -> float:
            return (input_tokens() * model.cost.input + written / CHARACTERS_PER_TOKEN * model.cost.output) / 1e6

        call.on_progress = count
        try:
            reply = AssistantMessage.model_validate(await run(call))
        except BaseException as failure:
            given_up = call.cancelled or not isinstance(failure, PieError)
            if written or (call.started and given_up):
                with contextlib.suppress(PieError):  # The failure itself is the news.
                    self._charge(call.stamp, estimate())
            raise
        self._charge(call.stamp, reply.usage.cost.total if reply.usage.total_tokens else estimate())
        return reply

    def _charge(self, stamp: Stamp, cost: float) -> None:
        if cost > 0:
            self._today()[stamp.principal] += cost
            with contextlib.closing(RecordLog(self._path, _FORMAT)) as log:
                log.add(_Charge(day=self._day, principal=stamp.principal, cost=cost))

    def _today(self) -> defaultdict[str, float]:
        """The file is read at the first use of each day, and then holds only that day's totals.

        A day that has begun goes on if the clock is set back past its midnight.
        """
        if self._day not in (day := _day_number(), day + 1):
            spent: defaultdict[str, float] = defaultdict(float)
            with contextlib.closing(RecordLog(self._path, _FORMAT)) as log:
                charges = log.load()
                if any(charge.day == day + 1 for charge in charges):
                    day += 1
                for charge in charges:
                    if charge.day == day:
                        spent[charge.principal] += charge.cost
                log.rewrite(_Charge(day=day, principal=who, cost=spent[who]) for who in spent)
            self._day, self._spent = day, spent
        return self._spent


def _day_number() -> int:
    return int(time.time()) // _DAY_SECONDS
