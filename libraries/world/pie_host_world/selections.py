"""The objects that pass a test, remembered so that asking again costs only what has changed since."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Generic, TypeVar

from pie_host_world.scene import Follower, Rank, Scene, SceneObject

_T = TypeVar("_T")
_MAX_LOGGED = 20_000
_MAX_REMEMBERED = 500_000
"""Entries in all the answers of one `Answers`. That is some 60 MB."""
_ENTRIES_FOR_AN_ANSWER = 100


class Ranking(Generic[_T]):
    """Keys, each with a value, and those values in order."""

    def __init__(self, values: dict[str, _T]) -> None:
        self._values = values
        self.ordered: list[_T] = sorted(values.values())  # type: ignore[type-var]
        self.read_to = 0
        """How much of its `Answers`' log it has taken in."""

    def set(self, key: str, value: _T | None) -> None:
        """None removes it."""
        if value == (old := self._values.get(key)):
            return
        if old is not None:
            del self.ordered[bisect_left(self.ordered, old)], self._values[key]  # type: ignore[call-overload]
        if value is not None:
            insort(self.ordered, value)  # type: ignore[call-overload]
            self._values[key] = value


class Answers(Generic[_T]):
    """The rankings that were lately asked for, and a log of the keys that have changed. An edit only adds to that."""

    def __init__(self) -> None:
        self._rankings: dict[Hashable, Ranking[_T]] = {}
        self._log: list[str] = []
        self._dropped = 0

    def note(self, key: str) -> None:
        self._log.append(key)
        if len(self._log) > _MAX_LOGGED:
            self._dropped += _MAX_LOGGED // 2
            del self._log[: _MAX_LOGGED // 2]

    def get(self, question: Hashable, anew: Callable[[], dict[str, _T]]) -> tuple[Ranking[_T], list[str]]:
        """Its ranking, and the keys whose values the caller must now set again."""
        ranking = self._rankings.pop(question, None)
        if ranking and ranking.read_to >= self._dropped:
            stale = self._log[ranking.read_to - self._dropped :]
        else:
            ranking, stale = Ranking(anew()), []
            self._forget_oldest()
        ranking.read_to = self._dropped + len(self._log)
        self._rankings[question] = ranking
        return ranking, stale

    def _forget_oldest(self) -> None:
        room = _MAX_REMEMBERED
        for question, ranking in list(reversed(self._rankings.items())):
            if (room := room - len(ranking.ordered) - _ENTRIES_FOR_AN_ANSWER) < 0:
                del self._rankings[question]


class Selection:
    """Objects of a scene, oldest first. It is good until the scene changes."""

    def __init__(self, scene: Scene, ranks: list[Rank]) -> None:
        self._objects, self._ranks = scene.objects, ranks

    @staticmethod
    def of(scene: Scene, items: Iterable[SceneObject]) -> "Selection":
        return Selection(scene, sorted([(item.order, item.id) for item in items]))

    def __len__(self) -> int:
        return len(self._ranks)

    def __iter__(self) -> Iterator[SceneObject]:
        return iter(self.take(len(self)))

    def take(self, count: int, start: int = 0) -> list[SceneObject]:
        return [self._objects[key] for _, key in self._ranks[start : start + count]]

    def count_through(self, rank: Rank) -> int:
        return bisect_right(self._ranks, rank)


class Selections(Follower):
    """A scene's remembered selections. Their tests may read names, parents, layers, tags and the kinds of component."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._answers = Answers[Rank]()

    def replaced(self, key: str, old: SceneObject | None, new: SceneObject | None) -> None:
        if not (old and new):
            self._answers.note(key)
        elif old.name != new.name or old.parent != new.parent:
            self._answers.note(f"{key}/")  # The paths under it have changed too.
        elif old.components is not new.components or (
            (old.order, old.layer, old.tags) != (new.order, new.layer, new.tags)
        ):
            self._answers.note(key)

    def select(
        self,
        question: Hashable,
        find: Callable[[], Iterable[SceneObject]],
        test: Callable[[SceneObject], object],
        *,
        reads_paths: bool,
    ) -> Selection:
        """`find` gives all that pass `test`. The same `question` must always come with the same test."""
        scene = self.scene
        ranking, stale = self._answers.get(question, lambda: {item.id: (item.order, item.id) for item in find()})
        seen = set(stale)
        for entry in (todo := list(seen)):
            item = scene.objects.get(key := entry.removesuffix("/"))
            ranking.set(key, item.rank if item and test(item) else None)
            if reads_paths and key != entry:
                todo += (below := {f"{child}/" for child in scene.child_ids(key)} - seen)
                seen |= below
        return Selection(scene, ranking.ordered)
