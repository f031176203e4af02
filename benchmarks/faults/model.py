"""A model that makes the tool calls which the user's message lists, however many sessions ask and in whatever order."""

import itertools

from pie_contracts.codec import parse_json
from pie_sdk.testing.scripted_model import Json, Reply, ScriptedModel


class ObedientModel(ScriptedModel):
    """A tool call's id is `call_TURN_STEP_SERIAL`, and a turn's last reply is `Done TURN`."""

    def __init__(self) -> None:
        super().__init__()
        self._serials = itertools.count(1)

    def _take(self, body: Json, headers: dict[str, str]) -> tuple[int, Reply]:
        serial, messages = next(self._serials), body["messages"]
        place, orders = next((at, each) for at in reversed(range(len(messages))) if (each := _orders_in(messages[at])))
        if any(message["role"] == "tool" for message in messages[place:]):
            return serial, Reply(text=f"Done {orders['id']}", chunk_size=4, delay=0.003)
        calls = [call | {"id": f"call_{orders['id']}_{step}_{serial}"} for step, call in enumerate(orders["calls"])]
        return serial, Reply(text="At once.", tool_calls=calls, chunk_size=200, delay=0.003)


def _orders_in(message: Json) -> Json | None:
    """The host's notes, such as that of a rewind that ended late, are in user messages too."""
    if message["role"] != "user":
        return None
    content = message["content"]
    text = content if isinstance(content, str) else "\n".join(part["text"] for part in content)
    return next((parse_json(line) for line in reversed(text.splitlines()) if line.startswith('{"id"')), None)
