"""The extension's state, and how Blender's timers and handlers drive it."""

import time

import bpy
from bpy.app.handlers import persistent
from bpy.types import ID, Depsgraph

from . import memory
from .attachment import Attachment
from .host.discovery import choose_project
from .host.link import RELEASED
from .scene.document import Document
from .scene.index import Index
from .scene.states import leftovers

_DETACHED_INTERVAL = 0.5


class Extension:
    def __init__(self) -> None:
        self.attachment: Attachment | None = None
        self.problem = ""
        """Why it is not attached."""
        self._document: Document | None = None
        self._may_reattach = True
        self._remembered = False
        self._left_out: set[ID] = set()
        """Of the save that is under way."""

    def document(self) -> Document:
        if not (self._document and self._document.is_open):
            self._document = Document()
        return self._document

    def attach(self, project: str = "") -> None:
        project = choose_project(project, bpy.data.filepath)
        if self.attachment and self.attachment.link.project != project:
            self.detach()
        elif self.attachment and not self.attachment.link.connection:
            self.close()
        self.attachment = self.attachment or Attachment(project, self.document, asked=True)
        self.problem, self._may_reattach = "", False

    def detach(self) -> None:
        """Give the world back to the built-in scene."""
        if self.attachment:
            self.attachment.link.give_back()
            memory.remember(None)
            self.close()

    def close(self) -> None:
        """The host keeps the claim, as it does if Blender quits."""
        if self.attachment:
            self.attachment.close()
        self.attachment, self._remembered = None, False

    def pump(self) -> float:
        if self._may_reattach and not self.attachment and (project := memory.recall()):
            self.attachment = Attachment(project, self.document, asked=False)
        self._may_reattach = False
        if not self.attachment:
            return _DETACHED_INTERVAL
        link = self.attachment.link
        if link.refusal:
            self.problem = link.refusal.message
            if link.refusal.code == RELEASED:
                memory.remember(None)
            self.close()
            return _DETACHED_INTERVAL
        if link.connection and not self._remembered:
            memory.remember(link.project)
            self._remembered = True
        return self.attachment.pump()

    def wait(self, seconds: float) -> None:
        """Or less, if the host has something for the main thread."""
        if self.attachment:
            self.attachment.link.inbox.stirred.wait(seconds)
            self.attachment.link.inbox.stirred.clear()
        else:
            time.sleep(seconds)

    def on_enabled(self) -> None:
        self._may_reattach, self.problem = True, ""
        self.on_change(None)

    def on_loaded(self) -> None:
        self._may_reattach = True
        self.on_saved()

    def on_saving(self) -> None:
        if self._document and self._document.is_open:
            Index(self._document.identities)  # So that a copy which no call has seen is saved with an id of its own.
            self._document.history.stamp()
            self._leave_out(leftovers())

    def on_saved(self) -> None:
        self._leave_out(set())
        self._remembered = False
        if self.attachment:
            self.attachment.renew_claim()

    def on_change(self, depsgraph: Depsgraph | None) -> None:
        if self._document:
            self._document.on_change(depsgraph)

    def _leave_out(self, blocks: set[ID]) -> None:
        for block in self._left_out ^ blocks:
            block.is_runtime_data = block in blocks
        self._left_out = blocks


extension = Extension()

HANDLERS = {
    "load_post": persistent(lambda *_: extension.on_loaded()),
    "save_pre": persistent(lambda *_: extension.on_saving()),
    "save_post": persistent(lambda *_: extension.on_saved()),
    "save_post_fail": persistent(lambda *_: extension.on_saved()),
    "undo_post": persistent(lambda *_: extension.on_change(None)),
    "redo_post": persistent(lambda *_: extension.on_change(None)),
    "depsgraph_update_post": persistent(lambda _, depsgraph: extension.on_change(depsgraph)),
    "frame_change_post": persistent(lambda _, depsgraph: extension.on_change(depsgraph)),
}
