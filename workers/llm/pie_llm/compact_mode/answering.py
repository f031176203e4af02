"""One reply in compact mode."""

from pie_contracts.agent.messages import AssistantMessage
from pie_contracts.workers.llm import Complete
from pie_llm.compact_mode import dialogue
from pie_llm.compact_mode.asking import ModelAsker
from pie_llm.compact_mode.history import exchanges_of
from pie_llm.compact_mode.planning import EDIT, Planner
from pie_llm.compact_mode.scene.level import CallTool
from pie_llm.compact_mode.steps import PlanRunner
from pie_llm.errors import model_error


async def answer(request: Complete, asker: ModelAsker, call_tool: CallTool, *, in_a_game: bool) -> AssistantMessage:
    """The model is asked once for each of the user's requests. Later rounds only take its plan further."""
    if not (request.session_id or request.tools):  # A summary or a rewrite: the caller uses the text itself.
        if asker.tiny:
            raise model_error(f"{asker.model.reference} is too small to write or rewrite a text.")
        return await asker.send(request, asker.reply, None)
    *earlier, exchange = exchanges_of(request.messages)
    if not {"scene_query", *[EDIT] * in_a_game} <= {tool.name for tool in request.tools}:
        return await dialogue.answer(request, exchange, asker)
    planner = Planner(request.tools, earlier, exchange, call_tool)
    plan = exchange.plan if exchange.answered else await planner.plan(asker)
    if not plan:  # Another model began this turn.
        return dialogue.report(exchange, asker.reply)
    if in_a_game and all("cannot" in action for action in plan.actions):
        return await dialogue.talk(request, asker)
    return await PlanRunner(planner, plan).next_reply(asker.reply)
