"""Keeping a piece of work in the level that it began in, whichever level a person opens meanwhile."""

from dataclasses import dataclass, field

from pie_contracts import ErrorCode, PieError, Stamp
from pie_contracts.bus.wire import AUTHORED
from pie_kernel.core.registry import LevelRef, Registry


@dataclass(slots=True, eq=False)
class LastSeen:
    """Where an outside model, such as an MCP client's, last looked. The host cannot see its turns."""

    place: LevelRef | None = None

    def check(self, name: str, place: LevelRef, *, writes: bool, looks: bool) -> None:
        if self.place and self.place != place and writes:
            old, new = self.place, place
            if old.engine or new.engine:
                advice = "Another scene is open than when you last looked. Query it first."
            else:
                advice = (
                    f'You last saw the level "{old.level}", and "{new.level}" has been opened since. '
                    "Say which you mean with `level`, or query the open one first."
                )
            raise PieError(ErrorCode.LEVEL_CHANGED, f"{name} was not run. {advice}")
        if looks or not self.place:
            self.place = place


@dataclass(slots=True, eq=False)
class LevelBinding:
    """Where one piece of work is. A turn's calls share one, and so do a call and those nested in it."""

    place: LevelRef = field(default_factory=LevelRef)
    named: bool = False
    """A `level` argument chose it."""
    last_seen: LastSeen | None = None
    follow_ups: dict[str, LevelRef] = field(default_factory=dict)
    """For a turn: what was open when each queued follow-up was sent, by its id."""

    def stamped(self, stamp: Stamp, registry: Registry) -> Stamp:
        """Work that has no level yet is bound to the one that is open."""
        place = self.place
        if place.level is None and not place.engine:
            place = self.place = registry.open_place
        if place == (stamp.level, stamp.engine):
            return stamp
        return stamp.model_copy(update={"level": place.level, "engine": place.engine})

    def move_to(self, place: LevelRef) -> None:
        """The work has itself opened this. Follow-ups that were sent before are taken to mean it too."""
        self.place = place
        self.follow_ups.clear()
        if self.last_seen:
            self.last_seen.place = place

    def take_follow_up(self, message_id: str) -> None:
        self.place = self.follow_ups.pop(message_id, self.place)

    def check_engine(self, name: str, registry: Registry) -> None:
        """An engine serves only the scene that it has open, so work in any other cannot go on."""
        if self.place.engine == registry.open_engine_scene:
            return
        engine = registry.claims.get(AUTHORED)
        title = engine.claim.title if engine and engine.claim else None
        if self.named and title:
            problem = f"{title} has the level, and `level` names a built-in one. Leave it out."
        else:
            now = f"{title} has another open" if title else "the built-in scene has taken its place"
            problem = (
                f"The scene that this work began in was closed, and {now}. "
                "Stop, and tell the user: new work begins in the scene that is open."
            )
        raise PieError(ErrorCode.LEVEL_CHANGED, f"{name} was not run. {problem}")
