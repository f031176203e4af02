"""A project as the grader sees it at one moment: its level's objects and its files."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from pie_contracts import JsonObject, PieError, Vector3
from pie_contracts.world.scene import Bounds, Library
from pie_contracts.world.watch import WatchedObject
from pie_sdk import Client

LEVEL = "main"
_LEVEL_FILE = f"pie/scenes/{LEVEL}.json"
_IMPLIED = {"material": True, "data": True, "material.metallic": 0, "material.roughness": 0.6}
"""What the scene adds by itself when an object is given a colour or a key of data."""


class GradedObject(WatchedObject):
    """All that is stored of an object, and where that puts it."""

    path: str
    world_position: Vector3
    bounds: Bounds | None = None


@dataclass(frozen=True)
class ProjectState:
    """The level's objects and the project's files at one moment."""

    objects: dict[str, GradedObject]
    """By id."""
    files: dict[str, str]
    """A digest of each, by its path in the project. The level's own file is left out."""

    def find(self, pattern: str) -> list[GradedObject]:
        """By path, or else by name. `*` stands for any text within one name."""
        everything = self.objects.values()
        by_path = [each for each in everything if each.path.count("/") == pattern.count("/")]
        return [each for each in by_path if fnmatchcase(each.path, pattern)] + [
            each for each in everything if each.parent and fnmatchcase(each.name, pattern)
        ]

    def ancestors(self, item: GradedObject) -> list[GradedObject]:
        parent = self.objects.get(item.parent or "")
        return [parent, *self.ancestors(parent)] if parent else []

    def descendants(self, item: GradedObject) -> list[GradedObject]:
        return [each for each in self.objects.values() if any(above.id == item.id for above in self.ancestors(each))]


def fields_of(item: GradedObject, *, defaults: bool = False) -> JsonObject:
    """Its stored values under flat names, such as `light.range`. A component's own name says that it is there."""
    fields = item.model_dump(include={"name", "parent", "active", "layer", "position", "rotation", "scale"})
    fields["tags"] = sorted(item.tags)
    if item.prefab:
        fields["prefab"] = item.prefab
    for name, values in item.components.model_dump(exclude_none=True, exclude_defaults=not defaults).items():
        fields |= {name: True} | {f"{name}.{key}": value for key, value in values.items()}
    return {name: value for name, value in fields.items() if defaults or (name, value) not in _IMPLIED.items()}


async def read_world(client: Client, project: Path) -> ProjectState:
    library = Library.model_validate(await client.call("scene_list"))
    if library.level != LEVEL or LEVEL not in library.levels:
        await client.call("scene_open", {"name": LEVEL, "create": True})
    stored = {each["id"]: each for each in await _all(client, "scene_watch", {}, "objects", "more")}
    found = await _all(client, "scene_query", {"limit": 500, "include": ["bounds"]}, "results", "cursor")
    # A script that the agent left running may make an object between the two.
    objects = [GradedObject.model_validate(stored[each["id"]] | each) for each in found if each["id"] in stored]
    await _settle(client, [level for level in library.levels if level != LEVEL])
    return ProjectState({each.id: each for each in objects}, _files(project))


async def _settle(client: Client, levels: list[str]) -> None:
    """Brings these levels' files up to date, with their edits and with any prefab that was changed by hand."""
    for level in levels:
        with suppress(PieError):  # A broken one is graded as the file that it is.
            await client.call("scene_query", {"level": level, "limit": 1})
            await client.call("scene_save")


async def _all(client: Client, name: str, arguments: JsonObject, items: str, more: str) -> list[JsonObject]:
    """The `items` of every page. `more` is the field which says that another follows."""
    pages = [await client.call(name, arguments)]
    while pages[-1].get(more):
        pages.append(await client.call(name, arguments | {"cursor": pages[-1]["cursor"]}))
    return [each for page in pages for each in page.get(items, ())]


def _files(project: Path) -> dict[str, str]:
    files = {}
    for path in project.rglob("*"):
        name = path.relative_to(project).as_posix()
        # A draft is a save of the level that is under way.
        if name != _LEVEL_FILE and not name.endswith(".pie-draft") and path.is_file():
            with path.open("rb") as file:
                files[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return files
