"""Which model an animator plays, and which clip a name means."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import TYPE_CHECKING

from pie_contracts import ErrorCode, PieError
from pie_contracts.wording import listing
from pie_contracts.world.components import Animator
from pie_contracts.world.scene import Inspected
from pie_host_world.geometry import Geometry
from pie_host_world.scene import ObjectChanges, Scene, SceneObject

if TYPE_CHECKING:  # The glTF code loads when it is first used, since a restart must be quick.
    from pie_host_world.gltf.clips import ClipHeader

MOTIONS = {
    "idle": "idle|stand|breath",
    "walk": "walk",
    "run": "run|sprint|jog|gallop",
    "jump": "jump",
    "fall": "fall",
}
"""The fields of an animator that name a clip for `auto`, and how a word in such a clip's name begins."""
_MAX_LISTED = 100
_named_clips = attrgetter("clip", "auto", *MOTIONS)


@dataclass(frozen=True)
class AnimatedModel:
    """One copy of an imported model that has clips."""

    root: SceneObject
    asset: str
    nodes: list[SceneObject]
    clips: dict[str, list["ClipHeader"]]
    """By name. Those of one name play together."""

    @property
    def lengths(self) -> dict[str, float]:
        """In seconds, of the first clips."""
        return {name: round(self.seconds_of(name), 3) for name in list(self.clips)[:_MAX_LISTED]}

    def seconds_of(self, clip: str) -> float:
        return max(each.seconds for each in self.clips[clip])

    def clip_named(self, given: str) -> str:
        """Case matters only where it tells two apart, and so does the "Armature|" that exporters put in front."""
        if given in self.clips:
            return given
        wanted = given.casefold()
        found = [name for name in self.clips if name.casefold() == wanted]
        found = found or [name for name in self.clips if name.rpartition("|")[2].casefold() == wanted]
        if len(found) != 1:
            raise PieError(ErrorCode.NOT_FOUND, f'"{self.root.name}" has no clip "{given[:100]}". {self._choices}')
        return found[0]

    def motion_clips(self, animator: Animator) -> dict[str, str]:
        """The clip for each of `MOTIONS` that has one. It raises for a wrong name, or if `auto` has no way to walk."""
        found = {}
        for motion, start in MOTIONS.items():
            if given := getattr(animator, motion):
                found[motion] = self.clip_named(given)
            elif animator.auto and (alike := [name for name in self.clips if _has_word(name, start)]):
                found[motion] = min(alike, key=len)
        if animator.auto and not found.keys() & {"walk", "run"}:
            problem = f'`auto` finds no clip of "{self.root.name}" to walk with. Name one in the animator\'s `walk`.'
            raise PieError(ErrorCode.NOT_FOUND, f"{problem} {self._choices}")
        return found

    @property
    def _choices(self) -> str:
        names = [f'"{name}"' for name in self.clips]
        return f"Its clips are {listing(names, most=_MAX_LISTED)}."


def _has_word(name: str, start: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.rpartition("|")[2])
    return bool(re.search(f"(?<![a-z])({start})", words.lower()))


class Branch:
    """The imported objects at and under one object, nearest first, but for those under another animator.

    It holds all that it needs, so `model` may read files in a thread while the scene changes.
    """

    def __init__(self, scene: Scene, top: SceneObject) -> None:
        self.top = top
        self.imported: list[SceneObject] = []
        self.animators: list[SceneObject] = []
        """The objects under it at which the search ended."""
        level, objects, by_age = [top], scene.objects, attrgetter("rank")
        while level:
            self.imported += sorted((item for item in level if item.components.source), key=by_age)
            below = [objects[key] for item in level for key in scene.child_ids(item.id)]
            self.animators += sorted((item for item in below if item.components.animator), key=by_age)
            level = [item for item in below if not item.components.animator]

    @classmethod
    def to_play(cls, scene: Scene, item: SceneObject) -> "Branch":
        """For playing a clip on an object: its own, or that of the nearest animator under it if it has no model."""
        branch = cls(scene, item)
        if branch.animators and not (item.components.animator or item.components.source):
            return cls(scene, branch.animators[0])
        return branch

    def model(self, geometry: Geometry) -> AnimatedModel | None:
        """The nearest that has clips."""
        models: dict[tuple[str, str], dict[str, SceneObject]] = {}
        for item in self.imported:
            if source := item.components.source:
                models.setdefault((source.asset, source.model), {})[item.id] = item
        for (asset, root), members in models.items():
            numbers = {source.node for item in members.values() if (source := item.components.source)}
            clips: dict[str, list[ClipHeader]] = {}
            for header in geometry.clips(asset):
                if not header.nodes.isdisjoint(numbers):
                    clips.setdefault(header.name, []).append(header)
            if clips:
                return AnimatedModel(members.get(root, self.top), asset, list(members.values()), clips)
        return None

    def tell_clips(self, found: Inspected, geometry: Geometry) -> None:
        if model := self.model(geometry):
            found.clips = model.lengths
            found.played_by = self.top.id if self.top.components.animator else model.root.id

    def nothing_to_play(self) -> PieError:
        name = f'"{self.top.name}"'
        if self.animators:
            problem = f'The animator of {name} has nothing to play: "{self.animators[0].name}" under it has its own.'
            return PieError(ErrorCode.NOT_FOUND, f"{problem} Set the clip on that one.")
        advice = "Put one under it with scene_import, or with scene_character_make"
        if self.imported and (source := self.imported[0].components.source):
            advice = f"{source.asset} has none for it, or is missing. Import an animated model"
        return PieError(ErrorCode.NOT_FOUND, f"There is no model with clips at or under {name}. {advice}.")


def check_animators(scene: Scene, changes: ObjectChanges, geometry: Geometry) -> Sequence[PieError]:
    """Raises if an edit has named a clip that its model lacks. Returns an error for each that has no model yet."""
    idle = []
    for before, after in changes.values():
        if not (after and (animator := after.components.animator) and (animator.clip or animator.auto)):
            continue
        if before and before.components.animator and _named_clips(before.components.animator) == _named_clips(animator):
            continue
        branch = Branch(scene, after)
        if model := branch.model(geometry):
            model.motion_clips(animator)
            if animator.clip:
                model.clip_named(animator.clip)
        elif branch.animators:
            raise branch.nothing_to_play()
        else:
            idle.append(branch.nothing_to_play())
    return idle
