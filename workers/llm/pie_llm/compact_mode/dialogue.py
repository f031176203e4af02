"""Compact mode with no scene, as for a game's character: it takes one of its tools' actions, or else it talks."""

import contextlib
import re

from pie_contracts import Capability, JsonObject
from pie_contracts.agent.messages import AssistantMessage, Text, ToolResultMessage, UserMessage, text_of
from pie_contracts.bus.codec import parse_json, to_json
from pie_contracts.workers.llm import Complete
from pie_llm.apis.constraint import Constraint
from pie_llm.compact_mode import tools
from pie_llm.compact_mode.asking import ModelAsker
from pie_llm.compact_mode.history import ChatExchange
from pie_llm.compact_mode.schema import NOTHING, list_of_actions
from pie_llm.compact_mode.words import stems_of
from pie_llm.reply.builder import ReplyBuilder

_SMALL_TALK_TOKENS = 60
_SENTENCES = re.compile(r"(?:[^.!?\n]+[.!?]+[\"')]*){1,3}")
_MAX_ACTIONS = 3
_MAX_REPORTED = 2000
_WHICH = 'List the actions that you take now, as [{"name":{arguments}}]. If you only talk, answer [{"nothing":true}].'


async def answer(request: Complete, exchange: ChatExchange, asker: ModelAsker) -> AssistantMessage:
    offered = tools.shortlist(request.tools, exchange.text, tiny=asker.tiny)
    if exchange.latest:
        looked_up = {tool.name for tool in request.tools if tool.read_only}
        if asker.tiny or any(each.tool_name not in looked_up for each in exchange.latest):
            return report(exchange, asker.reply)
    elif offered:
        question = _with_menu(asker.as_plain_text(request), offered)
        question.messages.append(UserMessage(content=[Text(text=_WHICH)]))
        answer = await asker.actions(question, _schema(offered, exchange.text, tiny=asker.tiny))
        if actions := [action for action in answer if action != {"nothing": True}]:
            for action in {to_json(action): action for action in actions}.values():
                asker.reply.add_call(*next(iter(action.items())))
            return asker.reply.finish()
    return await talk(request, asker, offered)


def _schema(offered: list[Capability], said: str, *, tiny: bool) -> JsonObject:
    """A tiny model chooses at random, so it must take the action that the player names, with the choices they name."""
    if not tiny:
        return list_of_actions([*map(tools.form_of, offered), NOTHING]) | {"maxItems": _MAX_ACTIONS}
    forms, words = [*map(tools.form_of, offered)], {*stems_of(said)}
    for argument in (
        each for form in forms for tool in form["properties"].values() for each in tool["properties"].values()
    ):
        if named := [each for each in argument.get("enum", ()) if {*stems_of(str(each))} <= words]:
            argument["enum"] = named
    return list_of_actions(forms) | {"maxItems": 1}


async def talk(request: Complete, asker: ModelAsker, offered: list[Capability] | None = None) -> AssistantMessage:
    """A tiny model rambles, so it is stopped early and its last, broken sentence is left out."""
    plain = asker.as_plain_text(request)
    if not asker.tiny:  # With the menu, so that what was read for the choice is not read again.
        return await asker.ask(_with_menu(plain, offered or []), None, asker.reply)
    text = text_of(await asker.ask(plain, Constraint(_SMALL_TALK_TOKENS))).strip()
    asker.reply.write("text", whole[0] if (whole := _SENTENCES.match(text)) else text)
    return asker.reply.finish()


def _with_menu(plain: Complete, offered: list[Capability]) -> Complete:
    if offered:
        plain.system += "\n\nYour actions:\n" + "\n".join(map(tools.line, offered))
    return plain


def report(exchange: ChatExchange, reply: ReplyBuilder) -> AssistantMessage:
    """Asked again, a small model repeats its action, or claims one that failed."""
    reply.write("text", " ".join(outcome(result, data=False) for result in exchange.latest) or "Done.")
    return reply.finish()


def outcome(result: ToolResultMessage, *, data: bool) -> str:
    """What a tool says that it did. A player is not read a tool's `data`."""
    text = text_of(result)
    if isinstance(result.details, dict) and result.details.get("summary") and not result.is_error:
        return str(result.details["summary"])
    with contextlib.suppress(ValueError):
        if not (data or result.is_error) and isinstance(parse_json(text), dict | list):
            return "Done."
    return text[:_MAX_REPORTED].strip() or "Done."
