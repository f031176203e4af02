"""The turn that the side panel has started, and the confirmations that come up in it."""

import json
import time
import uuid

from ..errors import Json, PieError
from .connection import LOST
from .link import Link
from .tasks import next_pump, outcome, sleep

_EVENTS = ["message_start", "message_delta", "tool_start", "confirmation_requested", "confirmation_resolved"]
_ASKS = "ask_user_multi"
_SETTLE_SECONDS = 0.7


class PanelChat:
    """The state of the panel's latest turn, and the calls that drive it."""

    def __init__(self, link: Link) -> None:
        self.prompt = self.reply = self.error = ""
        self.activity = ""
        """Empty between turns."""
        self.confirmations: list[Json] = []
        self._link = link
        self._session: Json = {}
        self._changed_at = 0.0

    @property
    def settled(self) -> bool:
        """False just after the confirmations have changed, so that a double click does not answer an unread one."""
        return time.monotonic() - self._changed_at > _SETTLE_SECONDS

    def is_from_elsewhere(self, confirmation: Json) -> bool:
        return confirmation.get("sessionId") != self._session.get("sessionId")

    async def say(self, text: str, selection: list[Json]) -> None:
        self.prompt, self.reply, self.error, self.activity = text, "", "", "Thinking"
        self._session, turn_id = {}, uuid.uuid4().hex
        try:
            while not (turn := await self._follow(turn_id, selection)):
                self.activity = "Waiting for the host"
                await sleep(0.5)
            self.reply = turn.get("text") or self.reply
            self.error = turn.get("error") or ("Stopped." if turn["outcome"] == "aborted" else "")
        except PieError as error:
            self.error = error.message
        finally:
            self.activity, self.confirmations = "", []

    def stop(self) -> None:
        self._link.call("chat_abort", self._session)

    def answer(self, confirmation_id: str, *, allow: bool) -> None:
        self._link.call("confirmation_answer", {"confirmationId": confirmation_id, "allow": allow})

    async def _follow(self, turn_id: str, selection: list[Json]) -> Json | None:
        """The turn as it ended, or None if the connection broke. Sent again, its id starts no other."""
        if not (connection := self._link.connection):
            return None
        held = []
        try:
            if not self._session:
                self._session = {"sessionId": (await outcome(connection.call("chat_get_state", {})))["sessionId"]}
            cursor = (await outcome(connection.call("events_read", {})))["cursor"]
            held.append(connection.call("person_attend", self._session))
            message = self._session | {
                "text": self.prompt,
                "selection": selection,
                "clientTurnId": turn_id,
                "wait": True,
            }
            ended = connection.call("chat_send", message)
            while not ended.done():
                waiting = (await outcome(connection.call("confirmation_list", {})))["confirmations"]
                if waiting != self.confirmations:
                    self.confirmations, self._changed_at = waiting, time.monotonic()
                wanted = self._session | {"cursor": cursor, "types": _EVENTS, "waitSeconds": 60}
                held[1:] = [events := connection.call("events_read", wanted)]
                while not (events.done() or ended.done()):
                    await next_pump()
                if events.done():
                    cursor = events.result()["cursor"]
                    for event in events.result()["events"]:
                        self._show(event)
            return dict(ended.result())
        except PieError as error:
            if error.code != LOST:
                raise
            return None
        finally:
            for reply in held:
                connection.send("cancel", id=reply.call_id)

    def _show(self, event: Json) -> None:
        match event:
            case {"type": "message_start"}:
                self.reply, self.activity = "", "Thinking"
            case {"type": "message_delta", "data": {"type": "text", "text": text}}:
                self.reply += text
            case {"type": "tool_start", "data": {"name": name}}:
                self.activity = "It has a question: answer in the workbench" if name == _ASKS else f"Using {name}"


def preview_text(confirmation: Json) -> str:
    """What the call will do if it is allowed."""
    preview = confirmation.get("preview") or {}
    exact = preview.get("command") or preview.get("diff") or json.dumps(confirmation["arguments"], ensure_ascii=False)
    return f"{preview.get('summary', '')}\n{exact}".strip()
