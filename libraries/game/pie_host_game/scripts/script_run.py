"""One run of a script: what it is, and how far it has come."""

import math
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from pie_contracts import ErrorCode, JsonObject, PieError, Stamp
from pie_contracts.agent.messages import Text
from pie_contracts.agent.truncation import bounded
from pie_contracts.bus.wire import AUTHORED
from pie_contracts.workers.script import ScriptLimits, ScriptStatus
from pie_host_game.controls import ControlsLink
from pie_host_game.scripts.ctx_handlers import Handler
from pie_host_game.scripts.effects import MAX_LISTED, Effects


@dataclass(eq=False)
class ScriptRun:
    """A script, with the state and the report of its run. It runs in the world of its stamp."""

    id: str
    stamp: Stamp
    now: Callable[[], float]
    file: str = "script"
    """What errors call it. Its suffix gives the language."""
    name: str | None = None
    args: JsonObject = field(default_factory=dict)
    limits: ScriptLimits = field(default_factory=ScriptLimits)
    preludes: tuple[str, ...] = ()
    """Our own JavaScript, run before it. See the top of ctx.js."""
    handlers: Mapping[str, Handler] = field(default_factory=dict)
    """More kinds of request, for the preludes. They are served in order with the script's other calls."""
    controls: ControlsLink | None = None
    """For a script that runs beside its game, and has controls.js among its preludes."""

    def __post_init__(self) -> None:
        self.effects = Effects()
        self.logs: deque[str] = deque(maxlen=200)
        self.frames = 0
        self.result: object = None
        self.error: PieError | None = None
        self.ended = False
        self.ended_at = math.inf
        self._began = self.now()
        self._ended_on: datetime | None = None

    def fail(self, error: PieError) -> None:
        """Stop it for good. No more of its code runs, so there is nothing for it to catch. The first cause counts."""
        if not self.ended:
            self.error = self.error or error

    def cancel(self, reason: str | None = None) -> None:
        self.fail(PieError(ErrorCode.CANCELLED, f"It was cancelled: {reason}" if reason else "It was cancelled."))

    def end(self) -> None:
        self.ended_at, self._ended_on = self.now(), datetime.now(UTC)
        self.ended = True

    @property
    def state(self) -> Literal["running", "completed", "failed", "cancelled"]:
        if not self.ended:
            return "running"
        if self.error:
            return "cancelled" if self.error.code == ErrorCode.CANCELLED else "failed"
        return "completed"

    def status(self) -> ScriptStatus:
        effects, state = self.effects, self.state
        error = None if state == "running" else self.error
        name = self.name or self.file
        outcome = {"running": "is running", "cancelled": "was cancelled"}.get(state, state)
        stamp = self.stamp
        level = stamp.level if stamp.world == AUTHORED and not stamp.engine else None
        summary = f'"{name}" {outcome} (frames: {self.frames:,}; changes applied: {effects.count:,}).'
        if error:
            summary += f" {error.code}: {error.message}"
        return ScriptStatus(
            content=[Text(text=self._report(summary, level)), *effects.pictures],
            is_error=state == "failed" or None,
            task_id=self.id,
            name=name,
            world=stamp.world,
            level=level,
            status=state,
            summary=summary,
            done=state != "running",
            ok=state == "completed",
            result=self.result,
            error_code=error.code if error else None,
            error_message=error.message if error else None,
            logs=list(self.logs),
            refs=[ref for _, ref in effects.created[-MAX_LISTED:]],
            frames=self.frames,
            duration_ms=round((min(self.ended_at, self.now()) - self._began) * 1000),
            total_timeout_ms=self.limits.total_timeout_ms,
            per_step_timeout_ms=self.limits.per_step_timeout_ms,
            max_frames=self.limits.max_frames,
            updated_at=(self._ended_on or datetime.now(UTC)).isoformat(timespec="milliseconds"),
            applied=effects.count > 0,
            applied_count=effects.count,
            applied_operations=list(effects.operations),
            failed_calls=list(effects.failures),
            partial=bool(error and (effects.count or effects.in_doubt)),
            execution_state_unknown=bool(effects.in_doubt),
        )

    def _report(self, summary: str, level: str | None) -> str:
        """For a model. The result goes last, where a cut costs least."""
        effects, lines = self.effects, [summary]
        if self.state == "running":
            lines.append(f"taskId: {self.id}")
        if level and effects.count:
            lines.append(f"level: {level}")
        if self.error and effects.count:
            lines.append("What it applied stays. Do not apply it again when you retry.")
        if effects.in_doubt:
            lines.append(f"These may or may not have applied, so check: {', '.join(effects.in_doubt[-5:])}.")
        failures = [f"{each.name}: {each.code}: {each.message}" for each in effects.failures]
        lines += _section("appliedOperations", [each.summary for each in effects.operations], effects.count, 20)
        lines += _section("failedCalls", failures, len(failures), 5)
        lines += _section("logs", list(self.logs), len(self.logs), 50)
        if self.result is not None:
            lines.append(f"result: {bounded(self.result)}")
        return "\n".join(lines)


def _section(title: str, items: list[str], total: int, max_count: int) -> list[str]:
    heading = f"{title} (the last {max_count} of {total:,}):" if total > max_count else f"{title}:"
    return [heading, *(f"- {item[:500]}" for item in items[-max_count:])] if items else []
