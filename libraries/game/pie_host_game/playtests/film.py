"""A few earlier states of a playtest's world, from which a filmstrip is drawn if it fails."""

from typing import TYPE_CHECKING, NamedTuple

from pie_host_world.scene import SceneSnapshot

if TYPE_CHECKING:
    from pie_host_game.game import Game

_FIRST_GAP = 15
_MAX_KEPT = 8
_MAX_SHOWN = 6
_FREE_WORK = 1000
"""In objects brought up to date, which is a few milliseconds."""
_COSTLY_GAP = 960
"""Once that is spent. A still costs as much as up to a hundred frames of the same bodies in free fall."""
_COPIES_FOR_AN_UPDATE = 500


class Still(NamedTuple):
    """The world in one frame."""

    frame: int
    scene: SceneSnapshot


class Film:
    """Evenly spaced stills. When there are too many every other one goes, so a run twice as long takes four more."""

    def __init__(self) -> None:
        self.due = 0
        """The frame of the next."""
        self._stills: list[Still] = []
        self._gap = _FIRST_GAP
        self._work = 0

    def take(self, game: "Game") -> None:
        """Call it in the frame that is `due`. Objects are immutable, so a still shares them with the game."""
        if self.due >= _MAX_KEPT * self._gap:
            self._gap *= 2
            self._stills = self._stills[:: 2 if len(self._stills) >= _MAX_KEPT else 1]
        if self._work <= _FREE_WORK or self.due - self._stills[-1].frame >= _COSTLY_GAP:
            revision, scene = game.poses.scene.revision, game.poses.flush()
            self._stills.append(Still(self.due, SceneSnapshot(dict(scene.objects))))
            self._work += scene.revision - revision + len(scene.objects) // _COPIES_FOR_AN_UPDATE
        self.due += self._gap

    def before(self, frame: int) -> list[Still]:
        """Those worth showing, oldest first. One that is the same as the one before it is not."""
        stills: list[Still] = []
        for still in self._stills:
            if still.frame < frame and not (stills and stills[-1].scene.objects == still.scene.objects):
                stills.append(still)
        if len(stills) <= _MAX_SHOWN:
            return stills
        return [stills[round(at * (len(stills) - 1) / (_MAX_SHOWN - 1))] for at in range(_MAX_SHOWN)]
