"""The fields of each type of node. What the nodes do is in `engine.nodes`."""

from enum import StrEnum
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from pie_host_trees.spec.comparison import Comparison
from pie_host_trees.spec.entries import Name
from pie_host_trees.spec.faults import SpecModel, one_of
from pie_host_trees.spec.invocation import ActionInvocation
from pie_host_trees.spec.limits import MAX_SECONDS

Seconds = Annotated[float, Field(ge=0, le=MAX_SECONDS)]
_Label = Annotated[Name, BeforeValidator(lambda raw: str(raw) if isinstance(raw, int) else raw)]
_Policy = Annotated[str, one_of("policy", ("one", "all"))]


class StopRule(StrEnum):
    """What a condition interrupts when its answer changes."""

    NONE = "none"
    SELF = "self"
    LOWER_PRIORITY = "lower_priority"
    BOTH = "both"
    LOWER_PRIORITY_IMMEDIATE_RESTART = "lower_priority_immediate_restart"
    IMMEDIATE_RESTART = "immediate_restart"

    @property
    def stops_child(self) -> bool:
        return self in (StopRule.SELF, StopRule.BOTH, StopRule.IMMEDIATE_RESTART)

    @property
    def stops_siblings(self) -> bool:
        return self not in (StopRule.NONE, StopRule.SELF)

    @property
    def goes_back(self) -> bool:
        return self in (StopRule.LOWER_PRIORITY_IMMEDIATE_RESTART, StopRule.IMMEDIATE_RESTART)


class Settings(SpecModel):
    """The fields that every node has."""

    type: str
    id: _Label | None = None
    name: _Label | None = None


class Composite(Settings):
    """A node with a list of children."""

    children: Any = None
    """Declared so that a misspelling finds it. The reader takes the children out, and reads them itself."""


class Decorator(Settings):
    """A node with one child."""

    child: Any = None


class Parallel(Composite):
    """Whether one child, or only all of them, can decide each result."""

    success_policy: _Policy = "all"
    failure_policy: _Policy = "one"


class ActionLeaf(ActionInvocation, Settings):
    """An action, and how often it may run."""

    min_interval_seconds: Seconds = 0
    succeed_when_stopped: bool = False


class Wait(Settings):
    """A time, or the key that holds it."""

    seconds: Annotated[float, Field(le=MAX_SECONDS)] | None = None
    key: Name | None = None
    random_variation: Seconds | None = None

    def conflict(self) -> str | None:
        return 'Give one of "seconds" and "key".' if (self.seconds is None) == (self.key is None) else None


class WaitUntilStopped(Settings):
    """The result that a stop gives."""

    succeed_when_stopped: bool = False


class Predicate(Comparison, ActionInvocation, Decorator):
    """A test of keys, or an action whose success is the answer."""

    interval_seconds: Seconds = 0

    def conflict(self) -> str | None:
        given = self.model_fields_set
        if not self.action:
            if given & ActionInvocation.model_fields.keys() or self.interval_seconds:
                return 'Arguments, results and "intervalSeconds" go with "action". Keys are watched, not polled.'
            return Comparison.conflict(self)
        if given & Comparison.model_fields.keys():
            return 'Test either keys or an "action". To do both, put one condition under another.'
        return ActionInvocation.conflict(self)


class Condition(Predicate):
    """A test, and what it interrupts."""

    stops_on_change: Annotated[StopRule, one_of("stop rule", [rule.value for rule in StopRule])] = StopRule.NONE


class Service(ActionInvocation, Decorator):
    """An action to poll, and how often."""

    interval_seconds: Seconds = 0
    random_variation: Seconds | None = None


class Repeat(Decorator):
    """How many runs, and the time between them."""

    count: Annotated[int, Field(ge=0)] | None = None
    interval_seconds: Seconds = 0


class Observer(Decorator):
    """The actions for a child's start and end, and the key for its result."""

    on_start: ActionInvocation | None = None
    on_end: ActionInvocation | None = None
    result_key: Name | None = None


class Chance(Decorator):
    """The probability that the child runs."""

    probability: float = Field(ge=0, le=1)


class Timed(Decorator):
    """A time, and how much it varies at random."""

    seconds: Seconds
    random_variation: Seconds | None = None


class Cooldown(Timed):
    """When the time starts, and what a run that comes too soon does."""

    start_after_child: bool = False
    reset_on_failure: bool = False
    fail_on_cooldown: bool = False


class TimeMax(Timed):
    """Whether a late child may finish."""

    wait_for_child: bool = False


class TimeMin(Timed):
    """Whether a failure is held back too."""

    wait_on_failure: bool = False


NODE_TYPES: dict[str, type[Settings]] = {
    "selector": Composite,
    "sequence": Composite,
    "random_selector": Composite,
    "random_sequence": Composite,
    "parallel": Parallel,
    "action": ActionLeaf,
    "succeed": Settings,
    "fail": Settings,
    "wait": Wait,
    "wait_until_stopped": WaitUntilStopped,
    "condition": Condition,
    "wait_for_condition": Predicate,
    "service": Service,
    "repeat": Repeat,
    "inverter": Decorator,
    "succeeder": Decorator,
    "failer": Decorator,
    "observer": Observer,
    "random": Chance,
    "cooldown": Cooldown,
    "time_max": TimeMax,
    "time_min": TimeMin,
}
