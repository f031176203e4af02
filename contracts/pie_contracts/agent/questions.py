"""The agent's questions to a person, and its calls for their attention."""

from typing import Literal

from pydantic import Field

from pie_contracts.model import HIDE_DOCSTRING, Arguments, Model

SECONDS_PER_QUESTION = 60

Ending = Literal["answered", "skipped", "timeout", "unattended", "aborted"]
"""How a wait for a person ended."""


class AskedQuestion(Arguments):
    """A question as a model writes it."""

    model_config = HIDE_DOCSTRING
    id: str | None = Field(default=None, min_length=1, description="Names the answer. The default is q1, q2 and so on.")
    question: str = Field(pattern=r"\S")
    options: list[str] = Field(default_factory=list, description="Answers to choose from.")
    allow_other: bool = Field(default=True, description="Take an answer that is not one of the options.")
    placeholder: str | None = Field(default=None, description="A hint in the empty answer field.")


class AskUser(Arguments):
    """`ask_user_multi`."""

    questions: list[AskedQuestion | str] = Field(
        default_factory=list, max_length=20, description='Each may be "Question | option | option".'
    )
    question: str | None = Field(default=None, description="A single question, instead of `questions`.")
    prompt: str | None = Field(default=None, description="The same as `question`.")
    options: list[str] = Field(default_factory=list, description="Answers to choose from, for `question`.")
    allow_other: bool = Field(default=True, description="For `question`: take an answer that is not an option.")
    placeholder: str | None = Field(default=None, description="For `question`: a hint in the empty answer field.")
    allow_review: bool = Field(default=True, description="An interface may let the user go back over the answers.")


class Question(Model):
    """A question as a person is shown it, with its defaults filled in."""

    id: str
    question: str
    options: list[str]
    allow_other: bool
    placeholder: str | None = None

    def takes(self, answer: str) -> bool:
        return self.allow_other or answer in self.options


class QuestionRequest(Model):
    """The data of a `question_requested` event."""

    question_id: str
    session_id: str | None = None
    questions: list[Question]
    allow_review: bool
    timeout_seconds: float = Field(description="For all of them together. Then they count as skipped.")


class QuestionRequests(Model):
    """The result of `question_list`."""

    requests: list[QuestionRequest]


class AnswerQuestions(Arguments):
    """The arguments of `question_answer`."""

    question_id: str = Field(description="From the `question_requested` event.")
    answers: dict[str, str] = Field(
        default_factory=dict, description="By each question's id. One that is missing or blank is skipped."
    )


class QuestionResolved(Model):
    """The data of a `question_resolved` event."""

    question_id: str
    ending: Ending
    answers: dict[str, str]


class Answers(Model):
    """The result of `ask_user_multi`."""

    answers: dict[str, str]
    skipped: list[str] = Field(description="The ids of the questions that have no answer.")
    summary: str


class Attention(Model):
    """The data of an `attention_requested` event and, with an outcome, of its `attention_resolved`."""

    attention_id: str = Field(description="The same as the `questionId` or `confirmationId`.")
    kind: Literal["question", "confirmation"]
    title: str
    outcome: Literal["answered", "cancelled"] | None = None
    reason: Ending | None = Field(default=None, description="Why it was cancelled.")
