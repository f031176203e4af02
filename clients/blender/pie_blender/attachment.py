"""An attachment to one host: the link, and the work that the main thread does for it."""

import contextlib
import logging
import time
from collections.abc import Callable

import bpy

from .errors import PieError
from .host.calls import Call
from .host.chat import PanelChat
from .host.console import ConsoleCapture
from .host.link import Link
from .host.tasks import Task
from .provider import SceneProvider, current_scene
from .scene.document import OpenFile

log = logging.getLogger(__name__)

_SLICE_SECONDS = 0.02
_ACTIVE_FOR_SECONDS = 1.0
_ACTIVE_INTERVAL, _IDLE_INTERVAL = 0.004, 0.05
_JOBS = ("RENDER", "OBJECT_BAKE")
_DRAGS = ("TRANSFORM_OT", "SCULPT_OT", "PAINT_OT", "GIZMOGROUP_OT")


class Attachment:
    """Runs the host's calls and the user's actions as tasks on the main thread."""

    def __init__(self, project: str, document: Callable[[], OpenFile], *, asked: bool) -> None:
        self._console = ConsoleCapture(logging.getLogger(__package__))
        self._provider = SceneProvider(document)
        self._scene = current_scene()
        self.link = Link(project, self._provider.claim(), self._console.read, asked=asked)
        self.chat = PanelChat(self.link)
        self.notice = ""
        """How the user's last action went."""
        self._tasks: dict[Task, Call | None] = {}
        self._last_call = 0.0

    def start(self, task: Task) -> None:
        """Run something that the user asked for. What it returns becomes the notice."""
        self._tasks[task] = None
        self._advance(task)

    def renew_claim(self) -> None:
        self._scene = current_scene()
        self.link.claim(self._provider.claim())

    def _follow_scene(self) -> None:
        """The host stops work that began in another of the file's scenes."""
        if current_scene() != self._scene:
            self.renew_claim()

    def pump(self) -> float:
        """Do what is waiting, and say how many seconds may pass until the next time."""
        began = time.monotonic()
        if _artist_is_busy():
            return _IDLE_INTERVAL
        self._follow_scene()
        for task in list(self._tasks):
            self._advance(task)
        while call := self.link.inbox.take():
            self._tasks[task := self._provider.serve(call)] = call
            self._advance(task)
            self._last_call = time.monotonic()
            if self._last_call > began + _SLICE_SECONDS:
                return 0
        active = self._provider.frames.in_use or began < self._last_call + _ACTIVE_FOR_SECONDS
        return _ACTIVE_INTERVAL if active else _IDLE_INTERVAL

    def close(self) -> None:
        for task in self._tasks:
            with contextlib.suppress(ValueError):  # It is the one that is running, and has detached.
                task.close()
        self._tasks.clear()
        self.link.stop()
        self._console.close()

    def _advance(self, task: Task) -> None:
        if task not in self._tasks:  # An earlier one has detached.
            return
        call = self._tasks[task]
        try:
            if not self._step(task, call):
                return
        except PieError as error:
            self._fail(call, error)
        except Exception as error:
            log.exception("%s failed.", call.name if call else "An action")
            self._fail(call, PieError("INTERNAL", f"{type(error).__name__} in Blender: {error}. Its log has more."))
        self._tasks.pop(task, None)

    def _step(self, task: Task, call: Call | None) -> bool:
        """Advance the task once, and say whether it has ended."""
        if call and call.over:
            task.close()
            return True
        try:
            task.send(None)
        except StopIteration as done:
            if call:
                self._follow_scene()  # Before the answer, so that the host knows that this call switched scenes.
                call.answer(done.value)
            else:
                self.notice = done.value or ""
            return True
        return False

    def _fail(self, call: Call | None, error: PieError) -> None:
        if call:
            call.fail(error)
        else:
            self.notice = error.message


def _artist_is_busy() -> bool:
    """Timers also run during a drag, a render and a bake, which all hold on to the scene's data."""
    windows = bpy.context.window_manager.windows
    running = (each.bl_idname for window in windows for each in window.modal_operators if each)
    return any(map(bpy.app.is_job_running, _JOBS)) or any(name.startswith(_DRAGS) for name in running)
