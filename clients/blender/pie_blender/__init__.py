"""Pie Host's extension for Blender: the open file takes the place of the built-in scene."""

import logging
from collections.abc import Callable

import bpy

from .extension import HANDLERS, extension
from .operators import OPERATORS
from .panel import HostsMenu, SidePanel, redraw_if_changed

__all__ = ["register", "serve", "unregister"]

log = logging.getLogger(__name__)

_CLASSES = (*OPERATORS, HostsMenu, SidePanel)


def serve(until: Callable[[], bool] = lambda: False) -> None:
    """Serve the host from a Blender with no window, where timers never run."""
    while not until():
        extension.wait(extension.pump())


def register() -> None:
    for each in _CLASSES:
        bpy.utils.register_class(each)
    bpy.types.WindowManager.pie_prompt = bpy.props.StringProperty(name="Prompt", options={"SKIP_SAVE"})
    for name, handler in HANDLERS.items():
        getattr(bpy.app.handlers, name).append(handler)
    extension.on_enabled()
    bpy.app.timers.register(_tick, persistent=True)


def unregister() -> None:
    bpy.app.timers.unregister(_tick)
    extension.close()
    for name, handler in HANDLERS.items():
        getattr(bpy.app.handlers, name).remove(handler)
    del bpy.types.WindowManager.pie_prompt
    for each in reversed(_CLASSES):
        bpy.utils.unregister_class(each)


def _tick() -> float:
    try:
        # A timer has no window of its own, and operators such as the importer need one.
        with bpy.context.temp_override(window=bpy.context.window or bpy.context.window_manager.windows[0]):
            interval = extension.pump()
        redraw_if_changed()
    except Exception:  # Blender would drop the timer for good.
        log.exception("Serving the host failed.")
        return 1
    return interval
