"""A tiny model as a game's character: it takes an action that it is asked for by name, and otherwise only talks."""

import re

from pie_contracts import Capability
from pie_contracts.characters import LegalAction
from pie_contracts.chat import CONTEXT
from pie_contracts.llm import Complete
from pie_contracts.messages import AssistantMessage, Message, text_of
from pie_llm.local.constrained import Ask, as_plain_text
from pie_llm.local.shelf import LocalModel
from pie_llm.reply import Reply
from pie_llm.verbs.matching import command_in, mentioned

_SENTENCES = re.compile(r"(?:[^.!?\n]+[.!?]+[\"')]*){1,3}")


def latest_said(request: Complete) -> Message | None:
    """What a character perceives is never a command."""
    return next((each for each in reversed(request.messages) if getattr(each, "customType", None) != CONTEXT), None)


def is_a_character(request: Complete) -> bool:
    """It has no verbs to go by, and nothing but a game's own tools to be mistaken about."""
    games = any(tool.for_players for tool in request.tools)
    return (games or not request.tools) and not any(tool.verbs for tool in request.tools)


def asked_for(request: Complete, text: str) -> list[LegalAction]:
    """The game's tools whose first word is in the command: those with the most of their name's words in it."""
    command = command_in(text) or ""
    found: dict[int, list[LegalAction]] = {}
    for tool in request.tools:
        words = tool.name.split("_")
        if tool.for_players and mentioned(words[:1], command):
            action = LegalAction(tool=tool.name, values=_values_in(command, tool))
            found.setdefault(len(mentioned(words, command)), []).append(action)
    return found[max(found)] if found else []


def _values_in(command: str, tool: Capability) -> dict[str, list[object]]:
    values: dict[str, list[object]] = {}
    for name, schema in tool.input_schema.get("properties", {}).items():
        options = schema.get("enum", ()) if isinstance(schema, dict) else ()
        phrases = {option.replace("_", " "): option for option in options if isinstance(option, str)}
        if named := mentioned(phrases, command):
            values[name] = [*named]
    return values


async def talk(request: Complete, reply: Reply, ask: Ask, model: LocalModel) -> AssistantMessage:
    """It rambles, so it is stopped early and its last, broken sentence is left out."""
    said = await ask(as_plain_text(request, model), None)
    text = text_of(said).strip()
    reply.usage = said.usage
    reply.write("text", whole[0] if (whole := _SENTENCES.match(text)) else text)
    return reply.finish()
