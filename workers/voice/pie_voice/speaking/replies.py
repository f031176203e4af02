"""From a session's events to what is said aloud."""

from pie_contracts import Event
from pie_contracts.bus.events import RESYNC
from pie_voice.speaking.narration import Narration
from pie_voice.speaking.sentences import SentenceSplitter

EVENTS = ("turn_start", "message_start", "message_delta", "message_end", "turn_end")


class ReplyReader:
    """Follows a session's events, and gives each finished sentence of its replies to a `Narration`."""

    def __init__(self, narration: Narration) -> None:
        self._narration = narration
        self._message: SentenceSplitter | None = None
        """None too for a message whose beginning was missed, which may be in the middle of a code block."""
        self._block: object = None

    def take(self, event: Event) -> None:
        narration, data = self._narration, event.data
        if event.type == "turn_start":
            narration.begin_turn(event.client_turn_id)
            narration.warm_up()
        elif event.type == "message_start":
            self._message, self._block = SentenceSplitter(), None
        elif event.type == "message_delta" and self._message:
            if data["index"] != self._block:  # What comes before a tool call need not wait for its arguments.
                self._block = data["index"]
                narration.say(self._message.finish())
            if data["type"] == "text":
                narration.say(self._message.feed(data["text"]))
        elif event.type == "message_end" and self._message and data["message"]["role"] == "assistant":
            if data["message"].get("stopReason") not in ("error", "aborted"):
                narration.say(self._message.finish())
            self._message = None
        elif event.type in ("turn_end", RESYNC):
            self._message = None
            if data.get("outcome") == "aborted":
                narration.interrupt()
            narration.end_turn()
