"""The jobs that an extension is given, and the messages about them that api.js sends."""

from dataclasses import dataclass
from typing import Any, Literal

from pie_contracts import Model, Progress, Stamp
from pie_contracts.errors import Failure
from pie_sdk import Call

JobKind = Literal["activate", "declare", "tool", "action", "before", "after", "error"]


class JobResult(Model):
    """The message that ends a job."""

    id: int
    value: Any = None
    error: Failure | None = None


class JobProgress(Model):
    """A tool's report of its progress."""

    id: int
    progress: Progress


class TimerRequest(Model):
    """The message that sets or clears a timer."""

    id: int
    ms: float = 0


@dataclass(eq=False)
class ExtensionJob:
    """One piece of an extension's work, with the caller on whose behalf its own calls are made."""

    id: int
    kind: JobKind
    call: Call | None
    """None while the extension activates, and for an action."""
    stamp: Stamp
    done: JobResult | None = None
    requests: int = 0
    """Those whose reply it has yet to see. A job lasts until there are none, so that they need not be awaited."""
    cancelled: bool = False
    ended: bool = False

    @property
    def is_for_a_model(self) -> bool:
        return self.kind in ("tool", "action") and self.stamp.origin == "model"


@dataclass(frozen=True)
class StepCause:
    """Why a step is taken. Its requests have the same cause, and so do the steps that deliver their replies."""

    job: ExtensionJob
    by_timer: bool = False

    @property
    def has_callers_rights(self) -> bool:
        return self.job.call is not None and not (self.job.ended or self.by_timer)
