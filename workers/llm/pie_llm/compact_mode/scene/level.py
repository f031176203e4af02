"""The level as compact mode knows it: read through `scene_query`, so any provider of the scene will do."""

import contextlib
from collections.abc import Awaitable, Callable, Iterable, Iterator
from functools import cached_property

from pie_contracts import JsonObject, PieError, Vector3
from pie_contracts.world.scene import MAX_NAME_LENGTH, Bounds, Match, Page
from pie_contracts.world.transforms import IDENTITY, Basis, basis_of, quaternion_of, stretched, transformed
from pie_host_world.placement.boxes import point_box
from pie_llm.compact_mode.scene import colors
from pie_llm.compact_mode.words import stem, stems_of, words_of

CallTool = Callable[[str, JsonObject], Awaitable[object]]

ORIGIN: Vector3 = (0.0, 0.0, 0.0)
SIZES = {
    **dict.fromkeys(("cube", "sphere", "cylinder"), (1, 1, 1)),
    "capsule": (1, 2, 1),
    "plane": (1, 0, 1),
    "quad": (1, 1, 0),
}
"""Of each primitive, in metres."""
MAX_OBJECTS = 2000
"""Of a larger level, only the objects that a request names are read."""
_PAGE = 500
_INCLUDE = ["tags", "bounds", "transform", "components"]
_MAX_SEARCHED_WORDS = 12
_COLORED = ("material", "light", "text")
_KIND_WORDS = {
    "cube": "box block",
    "sphere": "ball",
    "light": "lamp",
    "text": "label",
    "rigidBody": "physics dynamic",
}


class LevelObject(Match):
    """An object of the level, with the words that describe it."""

    def component(self, name: str) -> JsonObject | None:
        return (self.components or {}).get(name)

    @property
    def box(self) -> Bounds:
        """An object with no mesh is a point."""
        return self.bounds or point_box(self.world_position)

    @property
    def kind(self) -> str:
        if (mesh := self.component("mesh")) is not None:
            return str(mesh.get("primitive") or "model")
        return next((each for each in ("light", "camera", "text") if self.component(each) is not None), "group")

    @property
    def color(self) -> str | None:
        given = next((each["color"] for name in _COLORED if "color" in (each := self.component(name) or {})), None)
        return given or (None if self.kind in ("group", "model", "camera") else "#ffffff")

    @cached_property
    def name_stems(self) -> list[str]:
        return stems_of(self.name)

    @cached_property
    def tag_stems(self) -> set[str]:
        return set(stems_of(" ".join(self.tags or ())))

    @cached_property
    def stems(self) -> set[str]:
        """Of every word that describes it."""
        kinds = [self.kind, *(name for name in self.components or () if name not in ("mesh", "material", "data"))]
        words = [*kinds, *(_KIND_WORDS.get(kind, "") for kind in kinds)]
        words += colors.names_of(self.color) if self.color else ()
        words.append("hidden invisible inactive disabled" if self.active is False else "visible active")
        words.append(str((self.component("light") or {}).get("type", "")))
        return {*self.name_stems, *self.tag_stems, *stems_of(" ".join(words))}


class LevelView:
    """The level's objects, as far as they have been read for one request."""

    def __init__(self, call_tool: CallTool) -> None:
        self._call_tool = call_tool
        self.searched: dict[str, int] = {}
        """For a large level: how many objects have each word's stem in their name or as a tag."""
        self.items: dict[str, LevelObject] = {}
        self.total = 0

    @property
    def whole(self) -> bool:
        return len(self.items) >= self.total

    def __iter__(self) -> Iterator[LevelObject]:
        return iter(self.items.values())

    def with_ids(self, ids: Iterable[str]) -> list[LevelObject]:
        return [self.items[each] for each in dict.fromkeys(ids) if each in self.items]

    async def read(self, texts: list[str], ids: list[str]) -> None:
        """All of it. Of a large level: the objects with these ids, and those with these words in a name or a tag."""
        if not self.items:
            self.total = await self._query({})
        if self.whole:
            return
        words = {word: None for text in texts for word in words_of(text) if len(word) > 2}
        for word in [word for word in words if stem(word) not in self.searched][:_MAX_SEARCHED_WORDS]:
            tagged = [await self._query({"tag": tag}) for tag in {word, word.removesuffix("s")}]
            self.searched[stem(word)] = max(await self._query({"name": f"*{stem(word)}*"}), *tagged)
        for text in texts:
            await self._query({"name": text.replace("*", "")[:MAX_NAME_LENGTH] or "/"})
        tried: set[str | None] = {None}
        while wanted := {*ids, *(item.parent for item in self)} - {*tried, *self.items}:
            tried |= wanted
            for target in wanted:
                with contextlib.suppress(PieError):  # It has been deleted.
                    item = LevelObject.model_validate(await self._call_tool("scene_object_inspect", {"target": target}))
                    self.items[item.id] = item

    async def _query(self, filters: JsonObject) -> int:
        """Returns how many match. If that is too many, only the first page is read."""
        arguments = filters | {"include": _INCLUDE, "limit": _PAGE}
        while True:
            page = _ObjectPage.model_validate(await self._call_tool("scene_query", arguments))
            self.items |= {item.id: item for item in page.results}
            if not page.cursor or page.total > MAX_OBJECTS:
                return page.total
            arguments["cursor"] = page.cursor

    def narrowed_to(self, items: list[LevelObject]) -> "LevelView":
        part = LevelView(self._call_tool)
        part.items = {item.id: item for item in items}
        return part

    def ancestors(self, item: LevelObject) -> Iterator[LevelObject]:
        while parent := self.items.get(item.parent or ""):
            yield (item := parent)

    def children(self, item: LevelObject) -> list[LevelObject]:
        return [each for each in self if each.parent == item.id]

    def outermost(self, items: list[LevelObject]) -> list[LevelObject]:
        """Without those that are under another of them, and so go with it."""
        ids = {item.id for item in items}
        return [item for item in items if not any(each.id in ids for each in self.ancestors(item))]

    def top_of(self, item: LevelObject) -> float:
        """Its bounds include its children. A cup on a table is no part of its top, but a tree's crown is."""
        if item.kind not in SIZES or not (children := self.children(item)):
            return item.box.max[1]
        half = sum(abs(axis[1]) * size for axis, size in zip(self.axes(item.id), SIZES[item.kind], strict=True)) / 2
        wide = [each for each in children if 2 * max(each.box.size[::2]) >= max(item.box.size[::2])]
        return max([item.world_position[1] + half, *(each.box.max[1] for each in wide)])

    def axes(self, key: str | None) -> Basis:
        """Where an object's own axes point in the world, with its scale. For None, the world's."""
        if not (item := self.items.get(key or "")):
            return IDENTITY
        own = stretched(basis_of(quaternion_of(item.rotation or ORIGIN)), item.scale or (1, 1, 1))
        outer = self.axes(item.parent)
        x, y, z = (transformed(outer, axis) for axis in own)
        return x, y, z


class _ObjectPage(Page):
    results: list[LevelObject]  # type: ignore[assignment]
