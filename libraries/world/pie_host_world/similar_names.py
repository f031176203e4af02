"""The name that a missing one was probably meant to be. A tree may ask for the same missing one in every frame."""

from collections import Counter, OrderedDict
from difflib import SequenceMatcher

from pie_host_world.scene import Follower, Scene, SceneObject
from pie_host_world.selections import Answers

MAX_COMPARED_NAMES = 5_000
_MIN_LIKENESS = 0.6

_Score = tuple[float, str]


class SimilarNames(Follower):
    """Chooses as `did_you_mean` does among the names of the newest objects, but compares each name only once."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._older = dict.fromkeys(scene.objects)
        self._newest: OrderedDict[str, str] = OrderedDict()
        """Their names by id, in the scene's order."""
        self._spellings: dict[str, Counter[str]] = {}
        """Of those names, by their case-folded form."""
        self._answers = Answers[_Score]()

    def replaced(self, key: str, old: SceneObject | None, new: SceneObject | None) -> None:
        if old and new and old.name == new.name:
            return
        if old and key in self._newest:
            self._count(old.name, -1)
        if not new:
            self._newest.pop(key, None)
            self._older.pop(key, None)
        elif key not in self._older:
            self._newest[key] = new.name
            self._count(new.name, 1)
            if len(self._newest) > MAX_COMPARED_NAMES:
                oldest, name = self._newest.popitem(last=False)
                self._older[oldest] = None
                self._count(name, -1)

    def nearest(self, name: str) -> str | None:
        self._refill()
        word = name[:200].casefold()
        ranking, stale = self._answers.get(word, lambda: _scores(word, list(self._spellings)))
        if stale:
            scores = _scores(word, [each for each in set(stale) if each in self._spellings])
            for each in stale:
                ranking.set(each, scores.get(each))
        if not ranking.ordered:
            return None
        spellings = self._spellings[ranking.ordered[-1][1]]
        return next(filter(spellings.__contains__, self._newest.values() if len(spellings) > 1 else spellings))

    def _refill(self) -> None:
        while self._older and len(self._newest) < MAX_COMPARED_NAMES:
            key, _ = self._older.popitem()
            self._newest[key] = name = self.scene.objects[key].name
            self._newest.move_to_end(key, last=False)
            self._count(name, 1)

    def _count(self, name: str, step: int) -> None:
        if (folded := name.casefold()) not in self._spellings:
            self._spellings[folded] = Counter()
            self._answers.note(folded)
        spellings = self._spellings[folded]
        spellings[name] += step
        if not spellings[name]:
            del spellings[name]
        if not spellings:
            del self._spellings[folded]
            self._answers.note(folded)


def _scores(word: str, names: list[str]) -> dict[str, _Score]:
    """Of those that are like it."""
    matcher, scores = SequenceMatcher(b=word), {}
    for name in names:
        matcher.set_seq1(name)
        may_be_alike = matcher.real_quick_ratio() >= _MIN_LIKENESS and matcher.quick_ratio() >= _MIN_LIKENESS
        if may_be_alike and (likeness := matcher.ratio()) >= _MIN_LIKENESS:
            scores[name] = likeness, name
    return scores
