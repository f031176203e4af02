"""`scene_watch`: what has changed since a viewer last looked."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import bpy

from ...errors import Json
from ...host.tasks import next_pump, sleep
from ..components.merging import without_defaults
from ..document import OpenFile
from .search import described

_MAX_VIEWERS = 16
_PAGE_OBJECTS = 1000
_PAGE_SECONDS = 0.25
_PAUSE_FACTOR = 4
"""The pause between two scans, as a multiple of the time that a scan took."""


@dataclass
class _Viewer:
    """What one viewer has been sent so far."""

    epoch: str
    has: dict[str, Json] = field(default_factory=dict)
    unread: list[str] = field(default_factory=list)
    next_scan_at: float = 0


class Viewers:
    """Serves `scene_watch`, by comparing the scene with what each viewer has."""

    def __init__(self, document: Callable[[], OpenFile]) -> None:
        self._document = document
        self._by_cursor: dict[str, _Viewer] = {}

    async def watch(self, args: Json) -> Json:
        deadline = time.monotonic() + (args.get("waitSeconds") or 0)
        viewer = self._by_cursor.pop(args.get("cursor") or "", None)
        while True:
            if viewer and not viewer.unread:
                await sleep(min(viewer.next_scan_at, deadline) - time.monotonic())
            document = self._document()
            if reset := not viewer or viewer.epoch != document.epoch:
                viewer = _Viewer(document.epoch)
            assert viewer
            update = _scan(document, viewer)
            if reset or any(update.values()) or not await self._changes(document, deadline):
                break
        cursor = secrets.token_hex(8)
        self._by_cursor = dict([*self._by_cursor.items(), (cursor, viewer)][-_MAX_VIEWERS:])
        return update | {"level": document.name, "cursor": cursor, "reset": reset}

    async def _changes(self, document: OpenFile, deadline: float) -> bool:
        seen = document.revision
        while self._document() is document and document.revision == seen:
            if time.monotonic() >= deadline:
                return False
            await next_pump()
            if bpy.app.background:  # With a window, Blender does this before it draws.
                bpy.context.view_layer.update()
        return True


def _scan(document: OpenFile, viewer: _Viewer) -> Json:
    began, index = time.monotonic(), document.index()
    objects: list[Json] = []
    removed = [key for key in viewer.has if key not in index.objects]
    for key in removed:
        del viewer.has[key]
    viewer.unread = viewer.unread or list(reversed(index.objects))
    page_ends = time.monotonic() + _PAGE_SECONDS
    while viewer.unread and len(objects) < _PAGE_OBJECTS and not (objects and time.monotonic() > page_ends):
        if obj := index.objects.get(key := viewer.unread.pop()):
            item: Json = described(index, document.assets, obj) | {"order": index.order(obj)}
            if item != viewer.has.get(key):
                viewer.has[key] = item
                objects.append(item | {"components": without_defaults(item["components"])})
    viewer.next_scan_at = time.monotonic() + _PAUSE_FACTOR * (time.monotonic() - began)
    return {"objects": objects, "removed": removed, "more": bool(viewer.unread)}
