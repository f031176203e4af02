"""The extension's state, and how Blender's timers and handlers drive it."""

import time

import bpy
from bpy.app.handlers import persistent
from bpy.types import ID, Depsgraph

from . import last_attachment
from .attachment import Attachment
from .host.discovery import choose_project
from .host.link import RELEASED
from .scene.document import OpenFile
from .scene.objects.index import ObjectIndex
from .scene.undo.states import orphaned_data

_DETACHED_INTERVAL = 0.5


class ExtensionState:
    """The attachment and the open file's state. There is one, for as long as the extension is enabled."""

    def __init__(self) -> None:
        self.attachment: Attachment | None = None
        self.problem = ""
        """Why it is not attached."""
        self._document: OpenFile | None = None
        self._may_reattach = True
        self._remembered = False
        self._left_out: set[ID] = set()
        """The datablocks that the save in progress leaves out."""

    def document(self) -> OpenFile:
        if not (self._document and self._document.is_open):
            self._document = OpenFile()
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
            self.attachment.link.release()
            last_attachment.save(None)
            self.close()

    def close(self) -> None:
        """The host keeps the claim, as it does if Blender quits."""
        if self.attachment:
            self.attachment.close()
        self.attachment, self._remembered = None, False

    def pump(self) -> float:
        if self._may_reattach and not self.attachment and (project := last_attachment.load()):
            self.attachment = Attachment(project, self.document, asked=False)
        self._may_reattach = False
        if not self.attachment:
            return _DETACHED_INTERVAL
        link = self.attachment.link
        if link.refusal:
            self.problem = link.refusal.message
            if link.refusal.code == RELEASED:
                last_attachment.save(None)
            self.close()
            return _DETACHED_INTERVAL
        if link.connection and not self._remembered:
            last_attachment.save(link.project)
            self._remembered = True
        return self.attachment.pump()

    def wait(self, seconds: float) -> None:
        """Sleep for this long, or until the host has something for the main thread."""
        if self.attachment:
            self.attachment.link.inbox.wakeup.wait(seconds)
            self.attachment.link.inbox.wakeup.clear()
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
            ObjectIndex(self._document.identities)  # So that a copy that no call has seen is saved with its own id.
            self._document.history.note_save_time()
            self._leave_out(orphaned_data())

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


extension = ExtensionState()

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
