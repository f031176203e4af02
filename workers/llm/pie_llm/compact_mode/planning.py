"""From a request to a plan: the model's actions, checked against the request and the level."""

import contextlib
import re
from collections.abc import Iterable

from pie_contracts import Capability, JsonObject, PieError
from pie_contracts.host.catalog import Manifest
from pie_contracts.world.scene import Library
from pie_llm.compact_mode import prompt, tools, undo
from pie_llm.compact_mode.asking import ModelAsker
from pie_llm.compact_mode.history import ActionPlan, ChatExchange
from pie_llm.compact_mode.scene import actions
from pie_llm.compact_mode.scene.amounts import completed, leaves_a_clause_out
from pie_llm.compact_mode.scene.grounding import Grounding
from pie_llm.compact_mode.scene.level import CallTool, LevelObject, LevelView
from pie_llm.compact_mode.scene.selectors import PRONOUNS
from pie_llm.compact_mode.scene.wording import Wording
from pie_llm.compact_mode.schema import MAX_ACTIONS, NOTHING, TEXT, form, list_of_actions
from pie_llm.compact_mode.translation import in_the_levels_words, translated
from pie_llm.compact_mode.unclear import UnclearError
from pie_llm.compact_mode.words import is_plural, is_typo_of, looks_english, plain, stem, stems_of, triples_in, words_of

EDIT = "scene_object_edit"
_MAX_REQUEST = 1000
_MAX_LISTED = 24
_MAX_NAME = 40
_CHANGING_NAMES = ("create", "duplicate", "rename", "undo", "redo")
_USERS_WORDS = {
    "rename": ["to"],
    "tag": ["as"],
    "set": ["text"],
    "duplicate": ["name"],
    "create": ["name", "tag", "text"],
}
_GOES_ON = re.compile(r"(?i)\b(again|same (for|with|to|thing)|(bit|little|some|even|once|one) more|too\W*$|as well)")


class Planner:
    """Asks the model for one request's actions, and checks them before any is carried out."""

    def __init__(
        self, offered: list[Capability], earlier: list[ChatExchange], exchange: ChatExchange, call_tool: CallTool
    ) -> None:
        self.offered = offered
        self.earlier = earlier
        self.exchange = exchange
        self.level = LevelView(call_tool)
        self._typed = plain(exchange.text)
        self._call_tool = call_tool
        self._last = (earlier[-1].plan if earlier else None) or ActionPlan()

    async def plan(self, asker: ModelAsker) -> ActionPlan:
        """A plan that cannot be carried out has the reason as its `question`."""
        plan = ActionPlan(english=self._typed, subjects=self._subjects())
        try:
            if len(self._typed) > _MAX_REQUEST:
                raise UnclearError(f"Ask for a few things at a time, in at most {_MAX_REQUEST:,} characters.")
            prefabs = await self._prefabs()
            foreign = any(map(str.isalpha, self._typed)) and not (asker.tiny or looks_english(self._typed))
            english = await translated(self._typed, asker) if foreign else self._typed
            await self.read(plan, [english, self._typed])
            plan.english = in_the_levels_words(english, self.level, was_translated=foreign)
            plan.listed = self._listed(plan.english, prefabs)
            if not self._take_as_a_choice(plan):
                await self._choose_actions(asker, plan, prefabs)
            await self._check(plan)
        except UnclearError as unclear:
            plan.ask(unclear)
        return plan

    async def read(self, plan: ActionPlan, texts: list[str]) -> None:
        pinned = [key for keys in plan.targets.values() for key in keys]
        await self.level.read(texts, [*plan.subjects, *self.exchange.selection, *pinned, *self._last.candidates])

    def grounding(self, plan: ActionPlan) -> Grounding:
        request = f"{plan.wording or plan.english}\n{self._typed}"
        return Grounding(self.level, request, plan.subjects, self.exchange.selection)

    def wording(self, text: str) -> Wording:
        return Wording(text, (item.name for item in self.level))

    async def _choose_actions(self, asker: ModelAsker, plan: ActionPlan, prefabs: list[str]) -> None:
        last = self._last
        goes_on = (last.lacks_a_value and len(words_of(plan.english)) <= 5) or _GOES_ON.search(plan.english)
        plan.wording = f"{plan.english}. {last.wording}"[:_MAX_REQUEST] if goes_on else plan.english
        if not triples_in(plan.wording) and (given := triples_in(self._typed)):  # The translation has mangled them.
            plan.wording = re.sub(r"[-\d.]+", "", plan.wording) + "".join(f" {tuple(each)}" for each in given)
        own = tools.shortlist([*filter(tools.is_the_users, self.offered)], plan.english, tiny=asker.tiny)
        likely = [tool for tool in own if tools.relevance(tool, f"{plan.english} {self._typed}")]
        await self._ask_for_actions(asker, plan, prefabs, [*likely, *await self._built_ins(plan.english)])
        if len(likely) < len(own) and all("cannot" in action for action in plan.actions):
            await self._ask_for_actions(asker, plan, prefabs, own)

    async def _ask_for_actions(
        self, asker: ModelAsker, plan: ActionPlan, prefabs: list[str], extra: list[Capability]
    ) -> None:
        wording, said = self.wording(plan.wording), {*stems_of(plan.wording)}
        plan.listed["Tools"], plan.actions = [*map(tools.line, extra)], []
        scene = actions.Forms(wording, self._typed, self.level)
        forms = scene.questions()
        if not wording.only_asks or all("find" in each["required"] for each in forms):
            forms += [form({"cannot": TEXT}), NOTHING]
        forms += [tools.form_of(tool) for tool in extra if tool.read_only or not wording.only_asks]
        if EDIT in (tool.name for tool in self.offered) and not wording.only_asks:
            steps = {"enum": [1, *(each for each in wording.numbers if each in range(2, 21))]}
            forms += scene.edits([name for name in prefabs if {*stems_of(name)} <= said])
            forms += [form({verb: steps}) for verb, words in undo.WORDS.items() if wording.has(words)]
        spots = [each[0] for each in map(triples_in, re.split(r"\bat\b", plan.wording)[1:]) if each][:MAX_ACTIONS]
        bounds = {"maxItems": 1} if asker.tiny else {"minItems": max(len(spots), 1)}
        question, schema = prompt.question(self.earlier, plan), list_of_actions(forms) | bounds
        answer = await asker.actions(question, schema, prompt.FIXED_MESSAGES)
        if not asker.tiny and leaves_a_clause_out(answer, wording):
            longer = schema | {"minItems": min(len(answer) + 1, MAX_ACTIONS)}
            answer = await asker.actions(question, longer, prompt.FIXED_MESSAGES) or answer
        answer = [_verb_first(each, forms) for each in answer]
        if len(placed := [action for action in answer if isinstance(action.get("at"), list)]) == len(spots):
            for action, spot in zip(placed, spots, strict=True):
                action["at"] = spot
        for action in answer if len(answer) != 1 else [completed(answer[0], wording)]:
            if "nothing" not in action and action not in plan.actions:
                plan.actions.append(action)

    def _take_as_a_choice(self, plan: ActionPlan) -> bool:
        """Whether it answers "Which one?", so that the last request can go on."""
        last = self._last
        if not (last.doubted and (chosen := self.grounding(plan).chosen_among(plan.english, last.candidates))):
            return False
        plan.actions, plan.wording = last.actions[max(last.done - 1, 0) :], last.wording
        plan.targets = last.targets | {last.doubted: [item.id for item in chosen]}
        return True

    def _subjects(self) -> list[str]:
        """A new selection is more recent than anything that was said."""
        selection = self.exchange.selection
        if selection and not (self.earlier and self.earlier[-1].selection == selection):
            return selection
        return next((each.subjects for each in reversed(self.earlier) if each.subjects), [])

    def _listed(self, request: str, prefabs: list[str]) -> dict[str, list[str]]:
        """Only names that the request has. Any other would cost time, and tempt the model."""
        words = [word for word in words_of(request) if not (word.isdigit() or is_plural(word))]
        said = {*map(stem, words)}

        def names(items: Iterable[LevelObject]) -> list[str]:
            return prompt.folded([item.name[:_MAX_NAME] for item in items])[:_MAX_LISTED]

        known = {word for item in self.level for word in words_of(item.name)}
        meant = {stem(each) for each in known if stem(each) in said or any(is_typo_of(word, each) for word in words)}
        named = [item for item in self.level if not meant.isdisjoint(item.name_stems)]
        return {
            "Objects": names(named),
            "Prefabs": [name for name in prefabs if not said.isdisjoint(stems_of(name))][:_MAX_LISTED],
            "Selected": names(self.level.with_ids(self.exchange.selection)),
        }

    async def _prefabs(self) -> list[str]:
        with contextlib.suppress(PieError):  # An engine may have none.
            return Library.model_validate(await self._call_tool("scene_list", {})).prefabs
        return []

    async def _built_ins(self, request: str) -> list[Capability]:
        found = []
        for name in tools.built_ins_for(request):
            with contextlib.suppress(PieError):
                manifest = Manifest.model_validate(await self._call_tool("manifest", {"name": name}))
                found += [tool for tool in manifest.capabilities if tool.for_models]
        return found

    async def _check(self, plan: ActionPlan) -> None:
        """Find the objects before anything changes, so that a request with a doubtful part changes nothing."""
        await self.read(plan, [each for action in plan.actions for each in actions.phrases_of(action)])
        grounding, settled = self.grounding(plan), True
        verbs = [next(iter(action)) for action in plan.actions]
        if "cannot" in verbs or verbs.count("create") > self.wording(plan.wording).most_new_things:
            plan.actions = [{"cannot": "that"}]
        for index, action in enumerate(plan.actions):
            verb = next(iter(action))
            self._keep_to_the_request(verb, action, plan)
            for phrase in actions.phrases_of(action) if verb not in actions.QUESTIONS else ():
                if phrase in plan.targets or (index and not PRONOUNS.isdisjoint(words_of(phrase))):
                    continue
                try:
                    plan.targets[phrase] = [item.id for item in grounding.meant(phrase)]
                except UnclearError:
                    if settled:
                        raise
            settled &= verb not in _CHANGING_NAMES
        self._widen(plan, grounding)

    def _widen(self, plan: ActionPlan, grounding: Grounding) -> None:
        """Asked about "the walls", the model may name them one by one, and stop short."""
        for action in [*plan.actions]:
            verb, phrase = next(iter(action.items()))
            if action not in plan.actions or not isinstance(phrase, str) or phrase not in plan.targets:
                continue
            same_verb = [each for each in plan.actions if next(iter(each)) == verb]
            if verb != "create" and all(each | {verb: phrase} == action for each in same_verb):
                named = [key for each in same_verb for key in plan.targets.get(each[verb], ())]
                if group := grounding.group_of(self.level.with_ids(named)):
                    plan.targets[phrase] = [item.id for item in group]
                    plan.actions = [each for each in plan.actions if each is action or each not in same_verb]

    def _keep_to_the_request(self, verb: str, action: JsonObject, plan: ActionPlan) -> None:
        """A name, a tag or a text is the user's to give."""
        for key in (key for key in _USERS_WORDS.get(verb, ()) if key in action):
            if typed := re.search(re.escape(action[key]), self._typed, re.IGNORECASE):
                action[key] = action[key] if action[key] in self._typed or verb == "create" else typed[0]
            elif action[key].casefold() in plan.wording.casefold() and (
                verb == "create" or plan.wording != plan.english
            ):
                continue
            elif verb in ("create", "duplicate"):
                del action[key]
            else:
                raise UnclearError("What should it be called, or say? Put that in quotes.")


def _verb_first(action: JsonObject, forms: list[JsonObject]) -> JsonObject:
    """A server that does not hold the answer to its schema may give the keys in any order."""
    fitting = (each for each in forms if {*each["required"]} <= action.keys() <= each["properties"].keys())
    verb = next(fitting)["required"][0]
    known = "scale" if verb in actions.OTHER_WORDS_FOR_SCALE and isinstance(action[verb], str) else verb
    return {known: action[verb]} | {key: value for key, value in action.items() if key != verb}
