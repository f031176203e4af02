"""A turn's events as plain text: the reply on stdout as it arrives, and what the agent does on stderr."""

from pie_cli.terminal import show, tell
from pie_contracts import Event
from pie_contracts.agent.messages import ToolResultMessage, text_of
from pie_contracts.agent.todos import TodoList
from pie_contracts.bus.codec import to_json

_MARKS = {"completed": "[x]", "in-progress": "[>]", "not-started": "[ ]"}


class Printer:
    """Prints a turn's events as plain text."""

    def __init__(self, *, streaming: bool = True) -> None:
        self._streaming = streaming
        self._mid_line = False
        self._running: dict[str, str] = {}
        """The tools that have begun and have no result yet, by the ids of their calls."""
        self._together = False

    def print(self, event: Event) -> None:
        data = event.data
        match event.type:
            case "message_start":
                self._running.clear()
                self.busy("Thinking")
            case "message_delta" if data["type"] == "text":
                self.write(data["text"])
            case "message_end":
                self.settle()
                if data["message"]["role"] == "toolResult":
                    self._end_tool(ToolResultMessage.model_validate(data["message"]))
            case "tool_start":
                self.note(f"> {data['name']} {to_json(data['arguments']):.300}", dim=True)
                self._together = bool(self._running)
                self._running[data["toolCallId"]] = data["name"]
                self._show_running()
            case "tool_result_held":
                self._running.pop(data["message"]["toolCallId"], None)
                self._show_running()
            case "retry":
                self.note(f"{data['error']} Trying again ({data['attempt']} of {data['maxAttempts']}).")
            case "compaction_start":
                self.note("Compacting the session to make room.", dim=True)
                self.busy("Compacting")
            case "todo_changed":
                self.todos(TodoList.model_validate(data))

    def _end_tool(self, result: ToolResultMessage) -> None:
        if result.is_error:  # The line above it is its call, unless several began together.
            whose = f"{result.tool_name}: " if self._together else ""
            self.note(f"! {whose}{text_of(result):.500}", dim=True)
        self._running.pop(result.tool_call_id, None)
        self._show_running()

    def _show_running(self) -> None:
        if self._running:
            self.busy(", ".join(dict.fromkeys(self._running.values())))

    def todos(self, listed: TodoList) -> None:
        self.note("\n".join(f"{_MARKS[item.status]} {item.title}" for item in listed.items) or listed.summary)

    def note(self, text: str, *, dim: bool = False) -> None:
        self.settle()
        tell(text, dim=dim)

    def write(self, markdown: str) -> None:
        """More of the reply."""
        if self._streaming and markdown:
            show(markdown, newline=False)
            self._mid_line = not markdown.endswith("\n")

    def busy(self, activity: str) -> None:
        """Say what is being waited for, where that can be taken back. Plain text has no such place."""

    def settle(self) -> None:
        """Finish what is being shown, and leave the cursor at the start of a line."""
        if self._mid_line:
            show("")
            self._mid_line = False
