"""From a session's events to what is said aloud."""

from collections.abc import AsyncIterable

from pie_contracts import Event
from pie_contracts.bus.events import RESYNC
from pie_voice.speaking.narration import Narration
from pie_voice.speaking.sentences import SentenceSplitter

EVENTS = ("turn_start", "message_start", "message_delta", "message_end", "turn_end")


async def narrate_replies(events: AsyncIterable[Event], narration: Narration) -> None:
    """Say each finished sentence of a session's replies."""
    # It stays None for a message whose beginning was missed, which may be in the middle of a code block.
    message: SentenceSplitter | None = None
    block = None
    async for event in events:
        data = event.data
        if event.type == "turn_start":
            narration.begin_turn(event.client_turn_id)
            narration.warm_up()
        elif event.type == "message_start":
            message, block = SentenceSplitter(), None
        elif event.type == "message_delta" and message:
            if data["index"] != block:  # What comes before a tool call need not wait for its arguments.
                block = data["index"]
                narration.say(message.finish())
            if data["type"] == "text":
                narration.say(message.feed(data["text"]))
        elif event.type == "message_end" and message and data["message"]["role"] == "assistant":
            if data["message"].get("stopReason") not in ("error", "aborted"):
                narration.say(message.finish())
            message = None
        elif event.type in ("turn_end", RESYNC):
            message = None
            if data.get("outcome") == "aborted":
                narration.interrupt()
            narration.end_turn()
