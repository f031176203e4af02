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
        content = next(each["content"] for each in reversed(messages) if each["role"] == "user")
        text = content if isinstance(content, str) else content[-1]["text"]
        orders = parse_json(text.splitlines()[-1])
        if messages[-1]["role"] == "tool":
            return serial, Reply(text=f"Done {orders['id']}", chunk_size=4, delay=0.003)
        calls = [call | {"id": f"call_{orders['id']}_{step}_{serial}"} for step, call in enumerate(orders["calls"])]
        return serial, Reply(text="At once.", tool_calls=calls, chunk_size=200, delay=0.003)
