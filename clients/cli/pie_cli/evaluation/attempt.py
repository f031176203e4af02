"""One task from start to end: a scratch project, the agent's turns, and the grade."""

import trio

from pie_cli.evaluation.agents import Agent, AgentInput
from pie_cli.evaluation.reply_grading import grade_answer, grade_refusal
from pie_cli.evaluation.results import TaskResult
from pie_cli.evaluation.scratch import ScratchProject, scratch_project
from pie_cli.evaluation.task_files import Task
from pie_cli.evaluation.task_format import TaskPrompt
from pie_cli.evaluation.world import ProjectState
from pie_cli.evaluation.world_grading import Grade, WorldGrader, targets_of
from pie_contracts import ErrorCode, JsonObject, PieError
from pie_contracts.errors import did_you_mean
from pie_contracts.world.scene import ObjectRef

_SECONDS = {"gameplay": 900, "bug": 900, "feature": 900}
_USUAL_SECONDS = 180


async def greet(agent: Agent, seconds: float | None) -> None:
    """Raises unless the agent answers at all. It also leaves a model warm."""
    limit = (seconds or _USUAL_SECONDS) + agent.loading_seconds
    async with scratch_project(example=False, discoverable=agent.needs_discovery) as scratch:
        await agent.join(scratch)
        greeting = TaskPrompt.model_validate({"prompt": "Hello!", "unchanged": True})
        try:
            with trio.move_on_after(limit):
                await agent.reply(scratch, AgentInput(greeting, [], []))
                return
            raise PieError(ErrorCode.DEADLINE_EXCEEDED, f"It said nothing in {limit:g} seconds.")
        except PieError as error:
            raise PieError(error.code, f"{agent.name} does not answer a greeting. {error.message}") from None


async def attempt(task: Task, agent: Agent, seconds: float | None) -> TaskResult:
    async with scratch_project(example=task.level.example, discoverable=agent.needs_discovery) as scratch:
        await agent.join(scratch)
        return await converse(task, agent, scratch, await set_up(task, scratch), seconds)


async def set_up(task: Task, scratch: ScratchProject) -> ProjectState:
    """The world that the agent is to find."""
    for path, text in (task.level.files | task.entry.files).items():
        (scratch.project / path).parent.mkdir(parents=True, exist_ok=True)
        (scratch.project / path).write_text(text, encoding="utf-8", newline="\n")
    edits = [{"action": "create"} | each for each in task.level.objects]
    try:
        for step in [*([{"scene_object_edit": {"edits": edits}}] if edits else []), *task.entry.setup]:
            await scratch.client.call(*next(iter(step.items())))
        start = await scratch.world()
    except PieError as error:
        raise task.broken(f"its level cannot be set up. {error.message}") from None
    for request in task.entry.requests:
        for name in (*request.selection, *(name for each in request.outcomes for name in targets_of(each))):
            if not start.find(name):
                hint = did_you_mean(name, [each.name for each in start.objects.values()])
                raise task.broken(f'its level has no object "{name}".{hint}')
    return start


async def converse(
    task: Task, agent: Agent, scratch: ScratchProject, start: ProjectState, seconds: float | None
) -> TaskResult:
    """It ends at the first prompt that fails. `seconds` is the agent's time for all of them."""
    entry, previous = task.entry, start
    limit = seconds or _SECONDS.get(entry.kind, _USUAL_SECONDS)
    result = TaskResult(name=entry.name, kind=entry.kind, part=task.part)
    for request in entry.requests:
        chosen = [each for name in request.selection for each in previous.find(name)]
        selection = [ObjectRef(id=each.id, name=each.name, path=each.path) for each in chosen]
        prompt = AgentInput(request, selection, list(zip(result.prompts, result.replies, strict=True)))
        reply, began = "", trio.current_time()
        with trio.move_on_after(limit - result.seconds) as clock:
            try:
                reply = await agent.reply(scratch, prompt)
            except PieError as error:
                result.error = error.message
        result.seconds = round(result.seconds + trio.current_time() - began, 2)
        if clock.cancelled_caught:
            result.error = f"It ran out of its {limit:g} seconds."
        result.prompts.append(request.prompt)
        result.replies.append(reply)
        try:
            now = await scratch.world()
        except PieError as error:
            if error.code not in (ErrorCode.INVALID_FILE, ErrorCode.UNSUPPORTED_VERSION):
                raise
            result.wrong_edits = [f"The level no longer opens. {error.message}"]
            break
        grade = await _best_grade(request, reply, scratch, start, previous, now)
        result.misses, result.wrong_edits, previous = grade.misses, grade.wrong_edits, now
        if result.error or not grade.passed:
            break
    else:
        result.passed = True
    usage = await agent.usage(scratch)
    result.failed_calls, result.tokens, result.cost = usage.failed_calls, usage.tokens, usage.cost
    return result


async def _best_grade(
    request: TaskPrompt,
    reply: str,
    scratch: ScratchProject,
    start: ProjectState,
    previous: ProjectState,
    now: ProjectState,
) -> Grade:
    grades = []
    for outcome in request.outcomes:
        grades.append(grade := WorldGrader(outcome, start, previous, now).grade())
        if outcome.answer:
            grade.misses += grade_answer(outcome.answer, reply, request.prompt, now)
        if outcome.decline:
            grade.misses += grade_refusal(reply)
        grade.misses += await _play(outcome.playtest, scratch)
        if grade.passed:
            break
    return min(grades, key=lambda each: (len(each.wrong_edits), bool(each.misses)))


async def _play(playtests: list[str], scratch: ScratchProject) -> list[str]:
    """The first failure, if any. Each begins with what the one before it saved, as a player's next visit does."""
    storage: JsonObject = {}
    for number, body in enumerate(playtests, 1):
        result = await scratch.playtest(body, storage)
        if failure := result.failure:
            which = f"Playtest {number}" if len(playtests) > 1 else "The playtest"
            return [f"{which} failed in frame {failure.frame}: {failure.message}"]
        storage = result.storage or {}
    return []
