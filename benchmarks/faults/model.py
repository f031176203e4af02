"""A model that makes the tool calls which the user's message lists, however many sessions ask and in whatever order."""

import itertools

from faults.writes import LAST_LINE
from pie_contracts.bus.codec import parse_json
from pie_sdk.testing.scripted_model import Json, Reply, ScriptedModel


class ObedientModel(ScriptedModel):
    """A tool call's id is `call_TURN_STEP_SERIAL`, and a turn's last reply is `Done TURN`."""

    def __init__(self) -> None:
        super().__init__()
        self._serials = itertools.count(1)

    def _take(self, body: Json, headers: dict[str, str]) -> tuple[int, Reply]:
        serial, messages = next(self._serials), body["messages"]
        place, orders = next((at, each) for at in reversed(range(len(messages))) if (each := _orders_in(messages[at])))
        results = [message for message in messages[place:] if message["role"] == "tool"]
        steps = list(enumerate(orders["calls"]))
        if results:
            number, read = steps[-1]
            if int(results[-1]["tool_call_id"].split("_")[2]) > number:
                return serial, Reply(text=f"Done {orders['id']}", chunk_size=4, delay=0.003)
            steps = steps[-1:]  # A read that failed is made again.
            if (text := results[-1]["content"]).rstrip().endswith(LAST_LINE):
                content = text.rstrip().replace(LAST_LINE, f"{orders['line']}\n{LAST_LINE}\n")
                steps = [(number + 1, {"name": "write_file", "arguments": read["arguments"] | {"content": content}})]
        calls = [call | {"id": f"call_{orders['id']}_{step}_{serial}"} for step, call in steps]
        return serial, Reply(text="At once.", tool_calls=calls, chunk_size=200, delay=0.003)


def _orders_in(message: Json) -> Json | None:
    """The host's notes, such as that of a rewind that ended late, are in user messages too."""
    if message["role"] != "user":
        return None
    content = message["content"]
    text = content if isinstance(content, str) else "\n".join(part["text"] for part in content)
    return next((parse_json(line) for line in reversed(text.splitlines()) if line.startswith('{"id"')), None)
