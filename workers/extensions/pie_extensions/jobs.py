"""What an extension has been asked to do, and on whose behalf its own calls are then made."""

from dataclasses import dataclass
from typing import Any, Literal

from pie_contracts import Model, Progress, Stamp
from pie_contracts.errors import Failure
from pie_contracts.model import JsonObject
from pie_sdk import Call

JobKind = Literal["activate", "declare", "tool", "action", "before", "after", "error"]


class Done(Model):
    id: int
    value: Any = None
    error: Failure | None = None


class Update(Model):
    id: int
    progress: Progress


class Timer(Model):
    id: int
    ms: float = 0


class Request(Model):
    name: str
    arguments: JsonObject


@dataclass(eq=False)
class Job:
    id: int
    kind: JobKind
    call: Call | None
    """None while the extension activates, and for an action."""
    stamp: Stamp
    done: Done | None = None
    requests: int = 0
    """Those whose reply it has yet to see. A job lasts until there are none, so that they need not be awaited."""
    cancelled: bool = False
    ended: bool = False

    @property
    def is_a_models_work(self) -> bool:
        return self.kind in ("tool", "action") and self.stamp.origin == "model"


@dataclass(frozen=True)
class Cause:
    """Why a step is taken. What the step asks for has the same cause, and so has the step that takes the reply."""

    job: Job
    by_timer: bool = False

    @property
    def has_callers_rights(self) -> bool:
        return self.job.call is not None and not (self.job.ended or self.by_timer)
