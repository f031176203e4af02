"""Carrying out a plan. Each action that changes something is a round of ordinary tool calls, on the level as it is."""

from pie_contracts import JsonObject
from pie_contracts.agent.messages import AssistantMessage
from pie_llm.compact_mode.dialogue import outcome
from pie_llm.compact_mode.history import ActionPlan, objects_in
from pie_llm.compact_mode.planning import EDIT, Planner
from pie_llm.compact_mode.scene import actions, questions
from pie_llm.compact_mode.scene.amounts import interpreted
from pie_llm.compact_mode.scene.edits import EditBuilder
from pie_llm.compact_mode.scene.level import LevelObject
from pie_llm.compact_mode.scene.wording import Wording
from pie_llm.compact_mode.unclear import UnclearError
from pie_llm.compact_mode.undo import UNDO, calls_to_undo
from pie_llm.compact_mode.words import stems_of
from pie_llm.reply.builder import ReplyBuilder

Calls = list[tuple[str, JsonObject]]

_MAX_SUBJECTS = 2000
_ABILITIES = (
    "With this model I can create, move, turn, resize, colour, rename, copy, group, hide and delete objects, "
    "undo that, answer questions about the level, and call your own tools. Scripts and gameplay need a larger model."
)


class PlanRunner:
    """Takes a plan's next action as tool calls, or writes the report once none is left."""

    def __init__(self, planner: Planner, plan: ActionPlan) -> None:
        self._planner = planner
        self._level = planner.level
        self._plan = plan

    async def next_reply(self, reply: ReplyBuilder) -> AssistantMessage:
        plan, calls = self._plan, Calls()
        going_on = self._take_results()
        while going_on and not (calls or plan.question) and plan.done < len(plan.actions):
            action = plan.actions[plan.done]
            plan.done += 1
            try:
                calls = await self._take(action)
            except UnclearError as unclear:
                plan.ask(unclear)
        for name, arguments in calls:
            reply.add_call(name, arguments)
        if not calls:
            reply.write("text", self._report())
        return reply.finish().model_copy(update={"compactPlan": plan.wire()})

    def _take_results(self) -> bool:
        """Whether they all succeeded."""
        plan, results = self._plan, self._planner.exchange.latest
        plan.report += [outcome(result, data=True) for result in results]
        if results and next(iter(plan.actions[plan.done - 1])) in ("create", "duplicate"):
            plan.subjects = objects_in(results)
            plan.made += plan.subjects
        return not any(result.is_error for result in results)

    def _report(self) -> str:
        plan, lines = self._plan, [*self._plan.report]
        changed = any(not result.is_error for result in self._planner.exchange.results)
        if plan.question:
            lines.append(plan.question if changed else f"I changed nothing. {plan.question}")
        if changed and plan.done < len(plan.actions):
            lines.append("I did not do the rest.")
        return "\n".join(lines) or f"I changed nothing. {_ABILITIES}"

    async def _take(self, action: JsonObject) -> Calls:
        plan, planner = self._plan, self._planner
        verb, value = next(iter(action.items()))
        if isinstance(value, dict):
            return [(verb, value)]
        if verb == "cannot":
            raise UnclearError(f"I cannot do {'the rest' if plan.report else 'that'}. {_ABILITIES}")
        if verb in ("undo", "redo"):
            changing = {EDIT, *(tool.name for tool in planner.offered if not tool.read_only)}
            found = calls_to_undo([*planner.earlier, planner.exchange], changing, max(value, 1), redo=verb == "redo")
            return [(UNDO, {"callId": call_id}) for call_id in found]
        await planner.read(plan, actions.phrases_of(action))
        if verb in actions.QUESTIONS:
            plan.report.append(self._answer(verb, action))
            return []
        edits = EditBuilder(self._level, self._meant).edits(interpreted(action, self._wording()))
        if verb != "create":
            plan.subjects = [item.id for item in self._meant(value)][:_MAX_SUBJECTS]
        return [(EDIT, edits[0] if len(edits) == 1 else {"edits": edits})]

    def _wording(self) -> Wording:
        """Of several actions, each goes by its own clause if they pair up."""
        plan = self._plan
        clauses = Wording(plan.wording).clauses
        return self._planner.wording(clauses[plan.done - 1] if len(clauses) == len(plan.actions) else plan.wording)

    def _meant(self, phrase: str) -> list[LevelObject]:
        """In "copy the crate and paint it", the model may write Crate twice. The second is then the copy."""
        plan, said = self._plan, stems_of(self._plan.english)
        words = [each for each in stems_of(phrase) if not each.isdigit()]
        new = [item for item in self._level.with_ids(plan.made) if words and {*words} <= item.stems]
        if new and said.count(words[-1]) <= 1 and len(new) == len(plan.subjects):
            return new
        if pinned := self._level.with_ids(plan.targets.get(phrase, ())):
            return pinned
        return self._planner.grounding(plan).meant(phrase)

    def _answer(self, verb: str, action: JsonObject) -> str:
        grounding = self._planner.grounding(self._plan)
        chosen = {phrase: self._level.with_ids(ids) for phrase, ids in self._plan.targets.items()}
        found = [(phrase, chosen.get(phrase) or grounding.described(phrase)) for phrase in actions.phrases_of(action)]
        phrase, items = found[0]
        self._plan.subjects = [item.id for item in items][:_MAX_SUBJECTS] or self._plan.subjects
        if verb in ("count", "exists", "find"):
            return questions.about_matches(verb, phrase, items)
        if missing := next((phrase for phrase, items in found if not items), None):
            raise grounding.absent(missing)
        if verb == "get":
            return questions.described(items, action["get"], self._level)
        if verb == "compare":
            return questions.compared([*items, *found[1][1]], action["which"])
        return questions.distances(items, found[1][1])
