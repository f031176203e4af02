"""Deciding what is written of each call and when, and the capabilities that read it back."""

import contextlib
import itertools
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import trio
from pydantic_core import to_json

from pie_contracts import Capability, ErrorCode, JsonObject, PieError, Risk
from pie_contracts.bus.games import CallCount
from pie_contracts.bus.limits import MAX_BODY_BYTES
from pie_contracts.bus.wire import OWNER
from pie_contracts.host.audit import AuditPage, ExportAudit, ExportedAudit, ReadAudit
from pie_host_process.tasks import Changes
from pie_host_project.audit.files import Series, audit_folder, find_entries, read_page, series_of
from pie_host_project.audit.formats import SUFFIXES, render
from pie_host_project.secrets.redaction import REDACTED
from pie_host_storage.atomic import write_atomically
from pie_kernel.calls.audit.excerpt import CallExcerpt, ExcerptMaker
from pie_kernel.calls.audit.known_secrets import KnownSecrets
from pie_kernel.calls.call import RoutedCall
from pie_sdk import tool

log = logging.getLogger(__name__)

_BATCH_SECONDS = 0.03
_MAX_BATCH_LINES = 256
_SUM_SECONDS = 60
_MAX_SUMS = 1000
_MAX_INLINE_EXPORT_CHARACTERS = 1_000_000
_MAX_DOWNLOAD_BYTES = MAX_BODY_BYTES // 2  # As JSON, it can double.


@dataclass(slots=True)
class _Sum:
    """The totals of a frequent call, which get one entry in place of one for each call."""

    fields: JsonObject
    count: int = 0
    failures: int = 0
    seconds: float = 0
    error_code: str | None = None


class Audit:
    """Records each call in the audit log, and serves the capabilities that read it.

    Lines are built as plain dicts in the shape of `AuditEntry`: a model for each would cost more than the rest.
    """

    def __init__(self, state: Path, token: str, project: Callable[[], Path] = Path.cwd) -> None:
        self.secrets = KnownSecrets(state, token, project)
        self._state = state
        self.excerpts = ExcerptMaker(token)
        newest = [entry.number for series in series_of(state) for entry in itertools.islice(series.newest_first(), 1)]
        self._numbers = itertools.count(max(newest, default=0) + 1)
        self._calls, self._routine = series_of(state)
        self._begun: dict[RoutedCall, tuple[int, CallExcerpt]] = {}
        self._batch: list[bytes] = []
        self._sums: dict[tuple[str, str, str, str], _Sum] = {}
        self._lost = 0
        self._waiting = Changes()

    def begin(self, call: RoutedCall, capability: Capability) -> None:
        """Note a write that is about to be sent, in case the kernel does not live to see it end. It never raises."""
        harmless = capability.read_only or (call.risk is Risk.LOW and not capability.undoable and not call.decision)
        if harmless or capability.alias or _is_summed(call, capability):
            return
        with contextlib.suppress(Exception):  # If the fault lasts, `record` meets it too, and reports it.
            excerpt = self._excerpt(call, capability)
            fields = self._describe(call, capability, excerpt, "unfinished")
            self._calls.append(_line(fields))
            self._begun[call] = fields["number"], excerpt

    def record(self, call: RoutedCall, capability: Capability | None, result: Any, error: BaseException | None) -> None:
        """Called once as each call ends, before its caller is answered. It never raises."""
        try:
            if _is_summed(call, capability):
                self._count(call, capability, error)
            else:
                self._write_entry(call, capability, result, error)
        except Exception as fault:
            self._lose(1, fault)

    def _write_entry(
        self, call: RoutedCall, capability: Capability | None, result: Any, error: BaseException | None
    ) -> None:
        milliseconds = _milliseconds(time.monotonic() - call.began_monotonic)
        begun = self._begun.pop(call, None)
        excerpt = begun[1] if begun else self._excerpt(call, capability)
        failed = error or (isinstance(result, dict) and result.get("isError") is True)
        fields = self._describe(call, capability, excerpt, "failed" if failed else "ok")
        fields["durationMs"] = milliseconds
        if begun:
            fields["ends"] = begun[0]
        if error:
            code, message = _failure(error)
            fields["errorCode"], fields["error"] = excerpt.of(code), excerpt.of(message)
        else:
            fields["result"] = REDACTED if excerpt.hides_result else excerpt.of(result)
        if not _is_routine(call, capability):
            self._write(self._calls, [_line(fields)])
            return
        self._batch.append(_line(fields))
        if error or len(self._batch) >= _MAX_BATCH_LINES:
            self._write_batch()
        elif len(self._batch) == 1:
            self._waiting.announce()

    def _excerpt(self, call: RoutedCall, capability: Capability | None) -> CallExcerpt:
        sensitive = _is_sensitive(call)
        self.secrets.refresh(now=sensitive)
        secret = call.stamp.role == OWNER and self.secrets.opens_a_secret(call.arguments, thorough=sensitive)
        excerpt = self.excerpts.of_call(call.name, capability, call.arguments, self.secrets.words)
        excerpt.hides_result = secret
        return excerpt

    def _describe(
        self, call: RoutedCall, capability: Capability | None, excerpt: CallExcerpt, outcome: str
    ) -> JsonObject:
        stamp = call.stamp
        fields = _identify(call, capability, excerpt)
        fields["number"] = next(self._numbers)
        fields["outcome"] = outcome
        fields["callId"] = call.id
        fields["arguments"] = excerpt.arguments
        if capability:
            fields["risk"] = str(call.risk)
        if call.parent:
            fields["parentId"] = call.parent.id
        if stamp.session or stamp.turn:
            fields["sessionId"], fields["clientTurnId"] = stamp.session, stamp.turn
        if call.decision:
            fields["decision"] = call.decision
        if call.replay:
            fields["replay"] = call.replay
        return fields

    def add_to_sum(self, call: RoutedCall, capability: Capability, more: CallCount) -> None:
        """For calls like this one that were made without the kernel."""
        total = self._sum_for(call, capability)
        total.count, total.seconds = total.count + more.count, total.seconds + more.seconds
        total.failures, total.error_code = total.failures + more.failures, more.error_code or total.error_code

    def _sum_for(self, call: RoutedCall, capability: Capability | None) -> _Sum:
        key = call.name, call.caller, call.stamp.principal, call.stamp.origin
        if not (total := self._sums.get(key)):
            if len(self._sums) >= _MAX_SUMS:
                self._write_sums()
            excerpt = self.excerpts.of_call(call.name, None, None)
            total = self._sums[key] = _Sum(_identify(call, capability, excerpt))
            self._waiting.announce()
        return total

    def _count(self, call: RoutedCall, capability: Capability | None, error: BaseException | None) -> None:
        total = self._sum_for(call, capability)
        total.count += 1
        total.seconds += time.monotonic() - call.began_monotonic
        if error:
            total.failures += 1
            total.error_code = _failure(error)[0][:64]

    def _write_sums(self) -> None:
        sums, self._sums = self._sums, {}
        for total in sums.values():
            fields = {"number": next(self._numbers), "outcome": "summed", "count": total.count}
            ending = {"failures": total.failures, "errorCode": total.error_code}
            self._batch.append(_line(total.fields | fields | ending | {"durationMs": _milliseconds(total.seconds)}))
        self._write_batch()

    def _write_batch(self) -> None:
        if batch := self._batch:
            self._batch = []
            self._write(self._routine, batch)

    def _write(self, series: Series, lines: list[bytes]) -> None:
        try:
            series.append(b"\n".join(lines))
        except (PieError, OSError) as fault:
            self._lose(len(lines), fault)
        else:
            self._report_loss()

    def _lose(self, count: int, fault: Exception) -> None:
        if not self._lost:
            log.warning("The audit log is losing entries, and will say how many when it can be written. %s", fault)
        self._lost += count

    def _report_loss(self) -> None:
        if self._lost:
            fields = {"number": next(self._numbers), "time": time.time(), "outcome": "lost", "count": self._lost}
            with contextlib.suppress(PieError, OSError):
                self._calls.append(_line(fields))
                self._lost = 0

    async def run(self) -> None:
        """Write what waits. No timer runs while nothing does."""

        async def write_after(seconds: float, has_work: Callable[[], object], write: Callable[[], None]) -> NoReturn:
            while True:
                await self._waiting.until(has_work)
                await trio.sleep(seconds)
                write()

        async with trio.open_nursery() as nursery:
            nursery.start_soon(write_after, _BATCH_SECONDS, lambda: self._batch, self._write_batch)
            nursery.start_soon(write_after, _SUM_SECONDS, lambda: self._sums, self._write_sums)

    def close(self) -> None:
        self._write_sums()
        self._report_loss()
        self._calls.close()
        self._routine.close()

    @tool(kind="rpc", ns="host", read_only=True, summed=True)
    async def audit_read(self, args: ReadAudit) -> AuditPage:
        """Get the newest entries of the audit log that match."""
        self._write_batch()
        return await trio.to_thread.run_sync(read_page, self._state, args, args.limit, abandon_on_cancel=True)

    @tool(kind="rpc", ns="host", read_only=True, timeout=120)
    async def audit_export(self, args: ExportAudit) -> ExportedAudit:
        """Get all the entries of the audit log that match, as text, JSONL or CSV. A large export is put in a file."""
        self._write_batch()
        return await trio.to_thread.run_sync(_export, self._state, args, abandon_on_cancel=True)


def _export(state: Path, args: ExportAudit) -> ExportedAudit:
    text, count = render(find_entries(state, args), args.format)
    if len(text) <= _MAX_INLINE_EXPORT_CHARACTERS or (args.download and len(text.encode()) <= _MAX_DOWNLOAD_BYTES):
        return ExportedAudit(count=count, text=text)
    path = audit_folder(state) / f"export{SUFFIXES[args.format]}"
    write_atomically(path, text.encode(), private=True)
    return ExportedAudit(count=count, path=str(path))


def _is_summed(call: RoutedCall, capability: Capability | None) -> bool:
    return bool(call.frame or (capability and capability.summed)) and not _is_sensitive(call)


def _is_routine(call: RoutedCall, capability: Capability | None) -> bool:
    return bool(capability and capability.read_only) and call.stamp.origin != "model" and not _is_sensitive(call)


def _is_sensitive(call: RoutedCall) -> bool:
    """Policy decided on it, or a model would need a yes for it. Such a call is never summed or batched."""
    return bool(call.decision) or (call.risk is not Risk.LOW and call.risk.needs_yes)


def _identify(call: RoutedCall, capability: Capability | None, excerpt: CallExcerpt) -> JsonObject:
    fields = {
        "time": call.began,
        "name": call.name if capability else excerpt.of(call.name),
        "displayName": capability and capability.display_name,
        "caller": call.caller,
        "role": call.stamp.role,
        "origin": call.stamp.origin,
    }
    return fields if call.stamp.user is None else fields | {"user": call.stamp.user}


def _failure(error: BaseException) -> tuple[str, str]:
    if isinstance(error, PieError):
        return error.code, error.message
    if isinstance(error, trio.Cancelled):
        return ErrorCode.CANCELLED, "It was cut off, because what it was part of ended. It may have applied."
    return ErrorCode.INTERNAL, f"{type(error).__name__}: {error}"


def _milliseconds(seconds: float) -> float:
    return int(seconds * 1e6) / 1000


def _line(fields: JsonObject) -> bytes:
    return to_json(fields, inf_nan_mode="strings")
