"""`scene_query` and `scene_object_inspect`."""

import fnmatch
import math
import re
from collections.abc import Sequence
from itertools import takewhile

from bpy.types import Object

from ...errors import Json, counted, invalid
from ..components.merging import without_defaults
from ..gltf.assets import MeshAssets
from ..objects.index import ObjectIndex
from ..objects.notes import notes_of
from ..objects.records import components_of, record_of
from ..objects.transforms import tidy, world_position
from ..objects.visibility import is_active_in_hierarchy
from .spatial import bounds_of

_MAX_PAGE_OBJECTS = 500
_MAX_LISTED = 100
_TRANSFORM = ("parent", "position", "rotation", "scale", "active")


def query(index: ObjectIndex, assets: MeshAssets, args: Json) -> Json:
    matches = rest = _matches(index, args)
    if cursor := args.get("cursor"):
        if not re.fullmatch(r"[0-9]{1,12}", cursor):
            raise invalid(f'cursor: "{cursor[:80]}" is not from a page. Give the last page\'s, or none to start again.')
        rest = [obj for obj in matches if index.order(obj) > int(cursor)]
    shown = rest[: min(int(args.get("limit") or 20), _MAX_PAGE_OBJECTS)]
    results = [index.reference(obj) | {"worldPosition": world_position(obj)} for obj in shown]
    if include := args.get("include"):
        for result, obj in zip(results, shown, strict=True):
            result |= _included(index, assets, obj, include)
    for result in results if args.get("near") else ():
        result["distance"] = tidy(math.dist(result["worldPosition"], args["near"]["position"]))
    page = {"summary": f"Found {counted(len(matches), 'object')}.", "total": len(matches), "results": results}
    if left := len(rest) - len(shown):
        page["cursor"] = str(index.order(shown[-1]))
        page["truncated"] = f'There are {left:,} more. Ask again with the cursor "{page["cursor"]}", or narrow it.'
    return page


def inspect(index: ObjectIndex, assets: MeshAssets, args: Json) -> Json:
    obj = index.find(args["target"])
    info, children = _info(index, assets, obj), index.children(obj)
    if len(children) > _MAX_LISTED:
        info["truncated"] = f'These are its first {_MAX_LISTED} children. Query the path "{info["path"]}/*" for all.'
    return info | {
        "summary": f'Found "{info["name"]}" at {info["worldPosition"]}.',
        "activeInHierarchy": is_active_in_hierarchy(index, obj),
        "children": [index.reference(child) for child in children[:_MAX_LISTED]],
        **({"bounds": bounds} if (bounds := bounds_of(index, obj)) else {}),
    }


def read_back(index: ObjectIndex, assets: MeshAssets, objects: Sequence[Object]) -> Json:
    """The `objects` of a result."""
    infos = [_info(index, assets, obj) for obj in objects[:_MAX_LISTED]]
    result: Json = {"objects": [info | {"components": without_defaults(info["components"])} for info in infos]}
    if len(objects) > _MAX_LISTED:
        result["truncated"] = f"These are the first {_MAX_LISTED} of {len(objects):,}. scene_query finds the others."
    return result


def described(index: ObjectIndex, assets: MeshAssets, obj: Object) -> Json:
    """Its record, with where a viewer gets a mesh that is no primitive."""
    record = {field: value for field, value in record_of(index, obj).items() if value is not None}
    if "index" in record["components"].get("mesh", {}):
        record["components"]["source"] = {"asset": assets.name(index.holders(obj)["mesh"]), "model": record["id"]}
    return record


def _info(index: ObjectIndex, assets: MeshAssets, obj: Object) -> Json:
    place = {"path": index.path(obj), "worldPosition": world_position(obj), "childCount": len(index.children(obj))}
    return described(index, assets, obj) | place


def _included(index: ObjectIndex, assets: MeshAssets, obj: Object, include: list[str]) -> Json:
    record = described(index, assets, obj)
    record["components"] = without_defaults(record["components"])
    if "bounds" in include and (bounds := bounds_of(index, obj)):
        record["bounds"] = bounds
    fields = [field for part in include for field in (_TRANSFORM if part == "transform" else [part])]
    return {field: record[field] for field in fields if field in record}


def _matches_pattern(name: str, pattern: str) -> bool:
    return fnmatch.fnmatchcase(name.casefold(), pattern.casefold().replace("[", "[[]").replace("?", "[?]"))


def _at_pattern(index: ObjectIndex, pattern: str) -> list[Object]:
    """Each name of the path may have a *, and ** stands for any number of names."""
    parts = (pattern.strip("/") or "*").split("/")
    plain = list(takewhile(lambda part: "*" not in part, parts))
    found = index.at("/".join(plain)) if plain else []
    roots = (obj for obj in index.objects.values() if not index.parent(obj))
    below = [child for obj in found for child in index.children(obj)] if plain else list(roots)
    for part in parts[len(plain) :] + ["*"] * (parts[-1] == "**"):
        if part == "**":
            below = list(dict.fromkeys(each for obj in below for each in index.subtree(obj)))
        else:
            found = [obj for obj in below if _matches_pattern(index.name(obj), part)]
            below = [child for obj in found for child in index.children(obj)]
    return found


def _matches(index: ObjectIndex, args: Json) -> list[Object]:
    found = list(index.objects.values())
    if path := args.get("path"):
        found = _at_pattern(index, path)
    if name := args.get("name"):
        found = [obj for obj in found if _matches_pattern(index.name(obj), name)]
    if tag := args.get("tag"):
        found = [obj for obj in found if any(_matches_pattern(each, tag) for each in notes_of(obj).get("tags", ()))]
    if (layer := args.get("layer")) is not None:
        found = [obj for obj in found if notes_of(obj).get("layer", 0) == layer]
    if (component := args.get("component")) == "source":
        found = [obj for obj in found if "index" in components_of(index, obj).get("mesh", {})]
    elif component:
        found = [obj for obj in found if component in components_of(index, obj)]
    if near := args.get("near"):
        found = [obj for obj in found if math.dist(world_position(obj), near["position"]) <= near["radius"]]
    return sorted(found, key=index.order)
