"""The Pie tab of the 3D view's sidebar."""

import textwrap
from pathlib import Path

import bpy
from bpy.types import Context, Menu, Panel, UILayout

from .errors import Json
from .extension import extension
from .host.chat import PanelChat, preview_text
from .host.discovery import running_projects

_CHARACTER_PIXELS = 7
_MAX_LINES = 60
_last_drawn: list[object] = []


class HostsMenu(Menu):
    """The running hosts, to choose one from."""

    bl_idname, bl_label = "PIE_MT_hosts", "Attach"

    def draw(self, _context: Context) -> None:
        projects = running_projects()
        for project in projects:
            self.layout.operator("pie.attach", text=project, translate=False).project = project
        if not projects:
            self.layout.label(text="No host is running. Run piehost up in your project.")


class SidePanel(Panel):
    """The connection's state, the prompt, the reply and the level's buttons."""

    bl_idname, bl_label = "PIE_PT_host", "Pie Host"
    bl_space_type, bl_region_type, bl_category = "VIEW_3D", "UI", "Pie"

    def draw(self, context: Context) -> None:
        layout, attachment = self.layout, extension.attachment
        width = max(16, int(context.region.width / (context.preferences.system.ui_scale or 1) / _CHARACTER_PIXELS) - 6)
        if not attachment:
            layout.label(text="Not attached", icon="UNLINKED")
            _paragraph(layout, extension.problem, width, alert=True)
            layout.menu(HostsMenu.bl_idname)
            return
        state, icon = ("Attached to", "LINKED") if attachment.link.connection else ("Waiting for", "TIME")
        row = layout.row()
        row.label(text=f"{state} {Path(attachment.link.project).name}", icon=icon, translate=False)
        row.operator("pie.detach", text="", icon="X")
        row = layout.row(align=True)
        row.prop(context.window_manager, "pie_prompt", text="", placeholder="Ask the agent")
        busy = attachment.chat.activity
        row.operator("pie.stop" if busy else "pie.ask", text="", icon="CANCEL" if busy else "PLAY")
        _draw_chat(layout, attachment.chat, width)
        layout.separator()
        column = layout.column(align=True)
        column.operator("pie.bring_level", icon="IMPORT")
        column.operator("pie.send_level", icon="EXPORT")
        _paragraph(layout, attachment.notice, width)


def redraw_if_changed() -> None:
    """By itself, Blender redraws the panel only under the pointer."""
    now: list[object] = [extension.problem]
    if attachment := extension.attachment:
        chat = attachment.chat
        now += [attachment.link.connection, attachment.notice]
        now += [chat.activity, chat.reply, chat.error, chat.confirmations, chat.settled]
    if now != _last_drawn:
        _last_drawn[:] = now
        for window in bpy.context.window_manager.windows:
            for area in window.screen.areas:
                if area.type == "VIEW_3D":
                    area.tag_redraw()


def _draw_chat(layout: UILayout, chat: PanelChat, width: int) -> None:
    if chat.prompt:
        _paragraph(layout.box(), chat.prompt, width)
    for confirmation in chat.confirmations:
        _draw_confirmation(layout.box(), chat, confirmation, width)
    _paragraph(layout, chat.reply, width)
    _paragraph(layout, chat.error, width, alert=True)
    if chat.activity:
        layout.label(text=chat.activity, icon="TIME", translate=False)


def _draw_confirmation(box: UILayout, chat: PanelChat, confirmation: Json, width: int) -> None:
    box.label(text=f"{confirmation['displayName']} ({confirmation['risk']} risk)", icon="ERROR", translate=False)
    if chat.is_from_elsewhere(confirmation):
        _paragraph(box, "This is not from this prompt. The workbench shows whose it is.", width, alert=True)
    _paragraph(box, preview_text(confirmation), width)
    row = box.row()
    row.enabled = chat.settled
    for text, allow in (("Allow Once", True), ("Refuse", False)):
        button = row.operator("pie.answer", text=text)
        button.confirmation, button.allow = confirmation["confirmationId"], allow


def _paragraph(layout: UILayout, text: str, width: int, *, alert: bool = False) -> None:
    """Draw wrapped text, as one label for each line."""
    lines = [part for line in text.splitlines() for part in textwrap.wrap(line, width) or [""]]
    if len(lines) > _MAX_LINES:
        lines[_MAX_LINES:] = textwrap.wrap(f"… {len(lines) - _MAX_LINES} more lines are in the workbench.", width)
    if lines:
        column = layout.column(align=True)
        column.alert, column.scale_y = alert, 0.8
        for line in lines:
            column.label(text=line, translate=False)
