"""The agent's questions to the user."""

from dataclasses import dataclass, field

from pie_contracts import ErrorCode, PieError
from pie_contracts.agent.questions import (
    SECONDS_PER_QUESTION,
    AnswerQuestions,
    Answers,
    AskedQuestion,
    AskUser,
    Attention,
    Question,
    QuestionRequest,
    QuestionRequests,
    QuestionResolved,
)
from pie_kernel.calls.access.presence import Interaction, Presence
from pie_kernel.calls.call import RoutedCall, routed_call
from pie_sdk import Call, tool

_NO_ANSWER = {"timeout": "no answer came in time", "unattended": "the user left"}


@dataclass(eq=False)
class _Pending(Interaction[QuestionRequest]):
    """A request that waits for its answers."""

    answers: dict[str, str] = field(default_factory=dict)


class QuestionTools:
    """The capabilities that ask, list and answer questions."""

    def __init__(self, presence: Presence) -> None:
        self._presence = presence
        self._open: dict[str, _Pending] = {}

    @tool(
        ns="chat",
        read_only=True,
        parallel=False,
        timeout=0,
        rare_arguments=["question", "prompt", "options", "allowOther", "placeholder", "allowReview"],
    )
    async def ask_user_multi(self, args: AskUser, call: Call) -> Answers:
        """Ask the user one or more questions, and wait. Use it for their choices, not for what you can look up."""
        questions, routed = _questions_in(args), routed_call(call)
        async with routed.turn_to_ask():
            return await self._ask(questions, args.allow_review, routed)

    async def _ask(self, questions: list[Question], allow_review: bool, call: RoutedCall) -> Answers:
        if not self._presence.is_attended(call):
            raise PieError(
                ErrorCode.NOT_RUN,
                "Nobody is there to ask. Choose what seems best and say so, or put the question in your reply.",
            )
        request = QuestionRequest(
            question_id=call.id,
            session_id=call.stamp.session,
            questions=questions,
            allow_review=allow_review,
            timeout_seconds=SECONDS_PER_QUESTION * len(questions),
        )
        self._open[call.id] = pending = _Pending(call, request)
        self._presence.publish(call, "question_requested", request.wire())
        try:
            attention = Attention(attention_id=call.id, kind="question", title=questions[0].question)
            await self._presence.wait(pending, attention, request.timeout_seconds)
        finally:
            del self._open[call.id]
            assert pending.ending
            resolved = QuestionResolved(question_id=call.id, ending=pending.ending, answers=pending.answers)
            self._presence.publish(call, "question_resolved", resolved.wire())
        missing = f"({_NO_ANSWER.get(pending.ending, 'skipped')})"
        return Answers(
            answers=pending.answers,
            skipped=[each.id for each in questions if each.id not in pending.answers],
            summary="\n".join(f"{each.question} {pending.answers.get(each.id, missing)}" for each in questions),
        )

    @tool(kind="rpc", ns="chat", read_only=True, summed=True, for_roles=True)
    async def question_list(self, call: Call) -> QuestionRequests:
        """List the questions that are waiting for answers."""
        return QuestionRequests(requests=[each.request for each in self._open.values() if each.is_open_to(call.stamp)])

    @tool(kind="rpc", ns="chat", for_roles=True)
    async def question_answer(self, args: AnswerQuestions, call: Call) -> None:
        """Answer or skip the questions of one request. The first answer counts."""
        pending = self._open.get(args.question_id)
        if not (pending and pending.is_open_to(call.stamp)):
            raise PieError(ErrorCode.NOT_FOUND, "That question is no longer waiting for an answer. See question_list.")
        asked = {question.id: question for question in pending.request.questions}
        answers = {key: text.strip() for key, text in args.answers.items() if text.strip()}
        for key, answer in answers.items():
            if key not in asked:
                raise _invalid(f'No question has the id "{key}". There are: {", ".join(asked)}.')
            if not asked[key].takes(answer):
                raise _invalid(f"The answer to {key} must be one of: {', '.join(asked[key].options)}.")
        pending.answers = answers
        pending.end("answered" if answers else "skipped")


def _questions_in(args: AskUser) -> list[Question]:
    """Every way of asking, as one list. Models fill in `prompt` as a heading too, so a list wins over it."""
    asked = [_from_bars(item) if isinstance(item, str) else item for item in args.questions]
    if not asked:
        if not (text := (args.question or args.prompt or "").strip()):
            raise _invalid("There is nothing to ask. Give `question`, or a list of `questions`.")
        asked = [
            AskedQuestion(
                question=text, options=args.options, allow_other=args.allow_other, placeholder=args.placeholder
            )
        ]
    questions: dict[str, Question] = {}
    for number, item in enumerate(asked, 1):
        if (key := item.id or f"q{number}") in questions:
            raise _invalid(f'Two questions have the id "{key}". Give each its own.')
        options = list(dict.fromkeys(filter(None, map(str.strip, item.options))))
        questions[key] = Question(
            id=key,
            question=item.question.strip(),
            options=options,
            allow_other=item.allow_other or not options,
            placeholder=item.placeholder,
        )
    return list(questions.values())


def _from_bars(line: str) -> AskedQuestion:
    question, *options = line.split("|")
    if not question.strip():
        raise _invalid(f'"{line[:100]}" has no question. Write it as "Question | option | option".')
    return AskedQuestion(question=question, options=options)


def _invalid(message: str) -> PieError:
    return PieError(ErrorCode.INVALID_ARGUMENTS, message)
