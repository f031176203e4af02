"""How a game gives behavior trees their actions. It needs no capabilities of its own: it registers, and then polls."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field

from pie_contracts.bus.wire import Stamp
from pie_contracts.model import HIDE_DOCSTRING, Arguments, JsonObject, Model
from pie_contracts.world.scene import FIRST_LEVEL

TREES_FOLDER = "pie/trees"
TREE_FAILED = "TREE_FAILED"
LEASE_ENDED = "LEASE_ENDED"
"""Cancel every long action, and register again."""
ANSWER_SECONDS = 5.0
"""A peer that is not polling has this long to do so. Then its lease ends, and its actions fail."""
MAX_ACTIONS = 1000

Name = Annotated[str, Field(min_length=1, max_length=128)]


def tree_failure(tree_id: str, place: str, error: str) -> str:
    return f'The tree "{tree_id}" failed at {place}: {error}'


class TreeReview(Model):
    """What went wrong with a world's trees."""

    failure: str | None = Field(default=None, description="The first defect that a tree met.")
    faults: list[str] = Field(default_factory=list, description="The first defect of each tree, for up to ten.")
    warnings: list[str] = Field(default_factory=list)


class ActionInfo(Model):
    """An action that a game offers to trees' leaves."""

    model_config = HIDE_DOCSTRING
    name: Name = Field(description='What a leaf gives as its `action`, such as "guard.shout".')
    description: str = Field(default="", max_length=2000, description="What a model reads.")
    input_schema: JsonObject = Field(default_factory=dict, description="A leaf's arguments are checked against it.")
    long: bool = Field(default=False, description='It may answer "running", and can then be cancelled.')


class RegisterActions(Arguments):
    """Of the actions with one name, a tree's own wins, then its world's, and among equals the latest."""

    actions: list[ActionInfo] = Field(max_length=MAX_ACTIONS)
    world: str | None = Field(default=None, description="Only for the trees of this world.")
    tree_id: str | None = Field(default=None, description="Only for the tree with this id.")
    lease: str | None = Field(default=None, description="Replace what this lease offers. Its long actions run on.")


class Leased(Arguments):
    """The base of arguments that name a registration's lease."""

    lease: str = Field(description="From behavior_tree_actions_register.")


class ActionResult(Model):
    """How a started action ended, or that it is still running."""

    model_config = HIDE_DOCSTRING
    id: int = Field(description="The start's.")
    status: Literal["success", "failure", "running"] = "success"
    result: Any = None
    error: str | None = Field(default=None, description="Why it failed, for the tree's status and trace.")
    broken: bool | None = Field(
        default=None, description="It failed by a defect, such as a throw, and not as the game went. A playtest fails."
    )
    blackboard_updates: JsonObject | None = Field(default=None, description="Values by key. Null removes a key.")
    event_type: str | None = Field(default=None, description="For the tree's status.")
    event: Any = None

    @property
    def is_plain_success(self) -> bool:
        has_more = self.result is not None or self.error or self.blackboard_updates or self.event_type
        return self.status == "success" and not has_more

    @classmethod
    def defect(cls, start_id: int, error: str) -> Self:
        return cls(id=start_id, status="failure", error=error, broken=True)


class ReportActions(Leased):
    """For long actions. Once it has returned, the results count in the trees' next frame, which it makes due."""

    results: list[ActionResult]


class NextActions(Leased):
    """It answers the last batch, and waits for the next. Cancelling it ends the lease."""

    results: list[ActionResult] = Field(default_factory=list, description="One for each start of the last batch.")
    wait_seconds: float | None = Field(default=None, ge=0, description="After this long, return an empty batch.")
    compact: bool = Field(
        default=False, description="The batch has `columns` for `starts`, and a start with no result has succeeded."
    )


class ActionStart(Model):
    """A tree's request to start an action."""

    id: int = Field(description="Unique within the lease.")
    tree_id: str
    action: str
    arguments: JsonObject
    stamp: int = Field(default=0, description="Its tree's, as a place in the batch's `stamps`.")


class StartColumns(Model):
    """Starts as one list for each field, which is several times quicker to send for a crowd."""

    id: list[int] = Field(default_factory=list)
    tree_id: list[str] = Field(default_factory=list)
    action: list[str] = Field(default_factory=list)
    arguments: list[JsonObject] = Field(default_factory=list)
    stamp: list[int] = Field(default_factory=list)

    def rows(self) -> list[ActionStart]:
        rows = zip(self.id, self.tree_id, self.action, self.arguments, self.stamp, strict=True)
        return [ActionStart.model_validate(dict(zip(ActionStart.model_fields, row, strict=True))) for row in rows]


class ActionBatch(Model):
    """What the trees of one world want of one peer. Do the cancels first, and then the starts in order."""

    world: str = ""
    frame: int = 0
    cancels: list[int] = Field(default_factory=list, description="Ids of long actions. They need no result.")
    starts: list[ActionStart] = Field(default_factory=list)
    columns: StartColumns | None = Field(default=None, description="The starts, if the batch is `compact`.")
    stamps: list[Stamp] = Field(default_factory=list, description="Make any call for a tree with its stamp.")


class SavedTree(Model):
    """An authored tree with its present values, as a new copy of the level is given it."""

    id: str
    document: JsonObject
    values: JsonObject
    shared: JsonObject | None = Field(default=None, description="Its shared board's values.")
    stamp: Stamp


class OfLevel(Arguments):
    """The arguments of `behavior_tree_saved`."""

    name: str = Field(default=FIRST_LEVEL, description="Of the level.")


class SavedTrees(Model):
    """The authored trees, and what is wrong with the files that do not load."""

    trees: list[SavedTree]
    problems: list[str]


class FollowLeases(Arguments):
    """A game's interest in the leases that serve its world. Each progress has `LeaseNews`."""

    game: str = Field(description="An id that no other game has had.")
    name: str = Field(description="Of its world.")


class LeaseNews(Model):
    """What a game is told of the leases."""

    first: bool = Field(default=False, description="It is a new worker's, which has no lease of the last one's.")
    offered: list[RegisterActions] = Field(default_factory=list, description="Each has its `lease`.")
    ended: dict[str, str] = Field(default_factory=dict, description="Why, by lease.")
    results: list[ActionResult] = Field(default_factory=list, description="Of long actions.")


class RelayActions(Leased):
    """A game's batch for the peer that has a lease. The answer is the results that say more than success."""

    game: str
    batch: ActionBatch = Field(description="A compact one.")
