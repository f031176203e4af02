"""A call to the host, run as a task, since it may outlast the MCP request that began it."""

import contextlib
from collections import deque
from collections.abc import Awaitable, Callable

import trio

from pie_contracts import ErrorCode, JsonObject, PieError, Progress
from pie_contracts.host.confirmations import AnswerConfirmation, Confirmation, Confirmations
from pie_host_process.tasks import Changes
from pie_sdk import Client
from pie_sdk.bus.peer import CallReply
from pie_sdk.client import peer_of

Report = Callable[[float, float | None, str | None], Awaitable[None]]
"""Takes the progress, the total and a message."""

_MAX_REPORTS = 100
_MIN_STEP = 0.001  # MCP wants each report to be above the last, and ours need not have a number at all.


class ToolCallTask:
    """One call to the host, with the progress and confirmations that the MCP client has yet to be told of."""

    def __init__(self, client: Client, name: str, arguments: JsonObject, attended: bool, mcp_client: str) -> None:
        self.name = name
        self.arguments = arguments
        self._client = client
        self._attended = attended
        self._mcp_client = mcp_client
        self._scope = trio.CancelScope()
        self._changes = Changes()
        self._reply: CallReply | None = None
        self._reports: deque[tuple[float, float | None, str | None]] = deque(maxlen=_MAX_REPORTS)
        self._percent = -_MIN_STEP
        self._measured = False
        self._confirmation_ids: set[str] = set()
        self._recheck = False

    async def run(self) -> None:
        with self._scope:
            try:
                self._reply = await peer_of(self._client).exchange(
                    self.name,
                    self.arguments,
                    origin="model",
                    caller="mcp",
                    client=self._mcp_client,
                    attended=self._attended,
                    on_progress=self._on_progress,
                )
            except PieError as error:  # It could not be sent.
                self._reply = CallReply("", error=error)
            self._changes.announce()

    def cancel(self) -> None:
        self._scope.cancel()

    def _on_progress(self, progress: Progress) -> None:
        if progress.confirmation_id:
            self._confirmation_ids.add(progress.confirmation_id)
            self._recheck = True
        else:
            self._measured |= progress.fraction is not None
            self._percent = round(max(100 * (progress.fraction or 0), self._percent + _MIN_STEP), 3)
            self._reports.append((self._percent, max(100, self._percent) if self._measured else None, progress.message))
        self._changes.announce()

    async def advance(self, report: Report) -> CallReply | Confirmation:
        """Pass on its progress until it ends or needs a yes."""
        while True:
            await self._changes.until(lambda: self._reports or self._reply or self._recheck)
            if self._reports:
                await report(*self._reports.popleft())
            elif self._reply:
                return self._reply
            elif waiting := await self._confirmations():
                return waiting[0]

    async def wait_until_settled(self, confirmation: Confirmation) -> None:
        """Wait until someone else has answered it, or the call has ended."""
        while True:
            await self._changes.until(lambda: self._reply or self._recheck)
            if self._reply or confirmation not in await self._confirmations():
                self._recheck = True
                return

    async def answer(self, answer: AnswerConfirmation) -> None:
        self._recheck = True
        try:
            await self._client.call("confirmation_answer", answer)
        except PieError as error:
            if error.code != ErrorCode.NOT_FOUND:  # Someone else was first, and the call's own outcome will show it.
                raise

    async def _confirmations(self) -> list[Confirmation]:
        self._recheck = False
        with contextlib.suppress(PieError):  # The host has gone, which ends the call too.
            listed = Confirmations.model_validate(await self._client.call("confirmation_list"))
            return [each for each in listed.confirmations if each.confirmation_id in self._confirmation_ids]
        return []
