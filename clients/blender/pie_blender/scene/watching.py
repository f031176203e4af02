"""`scene_watch`: what has changed since a viewer last looked."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import bpy

from ..errors import Json
from ..host.tasks import next_pump, sleep
from .components import without_defaults
from .document import Document
from .queries import described

_MAX_VIEWERS = 16
_PAGE_OBJECTS = 1000
_PAGE_SECONDS = 0.25
_REST = 4
"""How many times as long as a look took the artist has Blender to themselves before the next."""


@dataclass
class _Viewer:
    epoch: str
    has: dict[str, Json] = field(default_factory=dict)
    unread: list[str] = field(default_factory=list)
    rests_until: float = 0


class Viewers:
    def __init__(self, document: Callable[[], Document]) -> None:
        self._document = document
        self._by_cursor: dict[str, _Viewer] = {}

    async def watch(self, args: Json) -> Json:
        deadline = time.monotonic() + (args.get("waitSeconds") or 0)
        viewer = self._by_cursor.pop(args.get("cursor") or "", None)
        while True:
            if viewer and not viewer.unread:
                await sleep(min(viewer.rests_until, deadline) - time.monotonic())
            document = self._document()
            if reset := not viewer or viewer.epoch != document.epoch:
                viewer = _Viewer(document.epoch)
            assert viewer
            news = _look(document, viewer)
            if reset or any(news.values()) or not await self._changes(document, deadline):
                break
        cursor = secrets.token_hex(8)
        self._by_cursor = dict([*self._by_cursor.items(), (cursor, viewer)][-_MAX_VIEWERS:])
        return news | {"level": document.name, "cursor": cursor, "reset": reset}

    async def _changes(self, document: Document, deadline: float) -> bool:
        seen = document.revision
        while self._document() is document and document.revision == seen:
            if time.monotonic() >= deadline:
                return False
            await next_pump()
            if bpy.app.background:  # With a window, Blender does this before it draws.
                bpy.context.view_layer.update()
        return True


def _look(document: Document, viewer: _Viewer) -> Json:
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
    viewer.rests_until = time.monotonic() + _REST * (time.monotonic() - began)
    return {"objects": objects, "removed": removed, "more": bool(viewer.unread)}
