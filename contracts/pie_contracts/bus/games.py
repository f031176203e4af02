"""A built-in game's process, to which the kernel sends the calls about its world."""

from pydantic import Field

from pie_contracts.bus.wire import Stamp
from pie_contracts.errors import Failure
from pie_contracts.model import Arguments, Model


class ReleaseGame(Arguments):
    """The arguments of `pie_game_release`."""

    name: str = Field(description="Of its world.")
    pid: int
    failure: Failure = Field(description="For the calls that it has in hand.")


class FollowRights(Arguments):
    """The arguments of `pie_game_rights`."""

    stamp: Stamp
    names: list[str]


class Rights(Model):
    """Which calls the kernel would let through as they are."""

    names: list[str] = Field(default_factory=list)
    hooked: bool = Field(default=False, description="Hooks want to see all but those that are made every frame.")


class CallCount(Model):
    """The totals of one tool's calls."""

    count: int = 0
    failures: int = 0
    seconds: float = 0
    error_code: str | None = None


class CountCalls(Arguments):
    """The arguments of `pie_game_count`."""

    stamp: Stamp
    calls: dict[str, CallCount] = Field(description="By name.")
