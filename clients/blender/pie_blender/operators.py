"""What the user can do, from the panel, the search menu or a script."""

from collections.abc import Callable

from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Event, Operator

from .attachment import Attachment
from .errors import Json, PieError
from .extension import extension
from .scene.level_sync import bring_level, send_level

_MAX_SELECTED = 10_000


def _reporting(operator: Operator, act: Callable[[], object]) -> set[str]:
    try:
        act()
    except PieError as error:
        operator.report({"ERROR"}, error.message)
        return {"CANCELLED"}
    return {"FINISHED"}


class Attach(Operator):
    """Let a running Pie Host work on this file, in place of its built-in scene"""

    bl_idname, bl_label = "pie.attach", "Attach to Pie Host"
    project: StringProperty(  # type: ignore[valid-type]
        description="The project's folder. By default, the one that holds this file", options={"SKIP_SAVE"}
    )

    def execute(self, _context: Context) -> set[str]:
        return _reporting(self, lambda: extension.attach(self.project))


class Detach(Operator):
    """Give the host its built-in scene back"""

    bl_idname, bl_label = "pie.detach", "Detach from Pie Host"

    def execute(self, _context: Context) -> set[str]:
        return _reporting(self, extension.detach)


class _Connected(Operator):
    """An operator that needs a connection to a host."""

    @classmethod
    def poll(cls, _context: Context) -> bool:
        cls.poll_message_set("Blender is not attached to a running host")
        return bool(extension.attachment and extension.attachment.link.connection)

    def execute(self, context: Context) -> set[str]:
        attachment = extension.attachment
        assert attachment
        return _reporting(self, lambda: self.act(attachment, context))

    def act(self, attachment: Attachment, context: Context) -> None:
        raise NotImplementedError


class BringLevel(_Connected):
    """Add the objects of the host's built-in level to this scene, and update those that it has already"""

    bl_idname, bl_label = "pie.bring_level", "Bring Level In"

    def act(self, attachment: Attachment, context: Context) -> None:
        attachment.notice = "Bringing the level in…"
        attachment.start(bring_level(attachment.link, extension.document))


class SendLevel(_Connected):
    """Make the host's built-in level the same as this scene"""

    bl_idname, bl_label = "pie.send_level", "Send Level Back"

    def invoke(self, context: Context, event: Event) -> set[str]:
        message = "Objects of the level that this scene lacks are destroyed."
        return set(context.window_manager.invoke_confirm(self, event, message=message, confirm_text="Send"))

    def act(self, attachment: Attachment, context: Context) -> None:
        attachment.notice = "Sending the level back…"
        attachment.start(send_level(attachment.link, extension.document))


class Ask(_Connected):
    """Send the prompt and the selection to the agent, in the host's current session"""

    bl_idname, bl_label = "pie.ask", "Ask the Agent"

    def act(self, attachment: Attachment, context: Context) -> None:
        if attachment.chat.activity:
            raise PieError("SESSION_TURN_ACTIVE", "The agent is still at work. Wait for it, or stop it.")
        if not (text := context.window_manager.pie_prompt.strip()):
            raise PieError("INVALID_ARGUMENTS", "Type a prompt first.")
        context.window_manager.pie_prompt = ""
        attachment.start(attachment.chat.say(text, _selection(context)))


def _selection(context: Context) -> list[Json]:
    index = extension.document().index()
    selected = [obj for obj in index.objects.values() if obj.select_get(view_layer=context.view_layer)]
    return [{"id": index.id(obj), "path": index.path(obj)} for obj in selected[:_MAX_SELECTED]]


class Stop(_Connected):
    """Stop the agent. The edits that it has made stay"""

    bl_idname, bl_label = "pie.stop", "Stop the Agent"

    def act(self, attachment: Attachment, context: Context) -> None:
        attachment.chat.stop()


class AnswerConfirmation(_Connected):
    """Say whether the agent may make this call"""

    bl_idname, bl_label = "pie.answer", "Answer the Agent"
    bl_options = {"INTERNAL"}
    confirmation: StringProperty()  # type: ignore[valid-type]
    allow: BoolProperty()  # type: ignore[valid-type]

    def act(self, attachment: Attachment, context: Context) -> None:
        attachment.chat.answer(self.confirmation, allow=self.allow)


OPERATORS = (Attach, Detach, BringLevel, SendLevel, Ask, Stop, AnswerConfirmation)
