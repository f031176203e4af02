"""Questions, confirmations and notices as Pi's extension UI requests."""

import contextlib
import uuid
from dataclasses import dataclass, field

from pie_contracts import Event, JsonObject, PieError
from pie_contracts.agent.questions import SECONDS_PER_QUESTION, QuestionRequest
from pie_contracts.host.confirmations import Confirmation
from pie_pi_rpc.stdout import StdoutWriter
from pie_sdk import Client


@dataclass
class _QuestionSeries:
    """The questions of one request, which Pi shows one at a time."""

    request: QuestionRequest
    position: int = 0
    answers: dict[str, str] = field(default_factory=dict)


class Dialogs:
    """Puts the host's questions and confirmations to the client, and passes its answers back."""

    def __init__(self, client: Client, output: StdoutWriter) -> None:
        self._client = client
        self._output = output
        self._open: dict[str, _QuestionSeries | Confirmation] = {}

    def _request(self, method: str, **fields: object) -> str:
        request_id = str(uuid.uuid4())
        given = {name: value for name, value in fields.items() if value is not None}
        self._output.write({"type": "extension_ui_request", "id": request_id, "method": method, **given})
        return request_id

    def notify(self, message: str, kind: str = "info") -> None:
        self._request("notify", message=message, notifyType=kind)

    def feed(self, event: Event) -> None:
        if event.type == "notice":
            self.notify(str(event.data.get("message")), "warning")
        elif event.type == "turn_end" and (unsent := event.data.get("unsent")):
            self.notify("\n".join(f"Not sent: {each['text']}" for each in unsent), "warning")
        elif event.type == "question_requested":
            self._ask(_QuestionSeries(QuestionRequest.model_validate(event.data)))
        elif event.type == "confirmation_requested" and event.session_id:  # Any other is another client's.
            asked = Confirmation.model_validate(event.data)
            self._open[self._request("confirm", title=f"Allow {asked.name}?", message=asked.shown())] = asked
        elif event.type == "turn_end":
            self._open.clear()

    def _ask(self, series: _QuestionSeries) -> None:
        question, timeout = series.request.questions[series.position], SECONDS_PER_QUESTION * 1000
        method = "select" if question.options else "input"
        extra = {"options": question.options} if question.options else {"placeholder": question.placeholder}
        self._open[self._request(method, title=question.question, **extra, timeout=timeout)] = series

    async def answer(self, response: JsonObject) -> None:
        """An answer to nothing, or one that comes too late, is ignored."""
        asked = self._open.pop(str(response.get("id")), None)
        with contextlib.suppress(PieError):
            if isinstance(asked, Confirmation):
                verdict = {"confirmationId": asked.confirmation_id, "allow": response.get("confirmed") is True}
                await self._client.call("confirmation_answer", verdict)
            elif asked:
                question, value = asked.request.questions[asked.position], response.get("value")
                if isinstance(value, str) and not response.get("cancelled") and question.takes(value):
                    asked.answers[question.id] = value
                asked.position += 1
                if asked.position < len(asked.request.questions):
                    self._ask(asked)
                else:
                    answers = {"questionId": asked.request.question_id, "answers": asked.answers}
                    await self._client.call("question_answer", answers)
