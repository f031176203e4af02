"""How a forced choice is put to each provider's API, and to a local model."""

import json
from pathlib import Path

import pytest

from pie_contracts import Capability, PieError
from pie_contracts.agent.messages import text_of
from pie_contracts.workers.llm import Complete
from pie_llm.compact_mode.answering import answer
from pie_llm.compact_mode.asking import ModelAsker
from pie_llm.endpoint import COMPLETIONS, MESSAGES, RESPONSES
from pie_llm.local.forced_choice import choose
from pie_llm.local.models import downloadable_models
from pie_llm.reply.builder import ReplyBuilder
from workers.llm.canned import USER, capable, failure, result, stream

FIELDS = {"piece": {"type": "string"}, "to": {"type": "string", "description": "A square."}, "why": {"type": "string"}}
MOVE = Capability(name="move", description="Move.", input_schema={"properties": FIELDS}, for_players=True)
TOOLS = [MOVE, Capability(name="resign", for_players=True), Capability(name="cheat", for_players=True)]
LEGAL = [
    {"tool": "move", "values": {"piece": ["rook"], "to": ["a4", "a5"]}},
    {"tool": "move", "values": {"piece": ["pawn"], "to": ["a4"]}},
    {"tool": "resign"},
]
_, SMALL, TINY = downloadable_models(Path())


async def body_for(endpoint, **options):
    seen = []
    await failure(stream(), endpoint=endpoint, seen=seen, tools=TOOLS, choose=LEGAL, **options)
    return json.loads(seen[0].content)


@pytest.mark.parametrize(
    ("api", "forcing"),
    [
        (COMPLETIONS, "required"),
        (RESPONSES, "required"),
        (MESSAGES, {"type": "any", "disable_parallel_tool_use": True}),
    ],
)
async def test_a_provider_is_made_to_call_and_is_shown_only_what_is_legal(api, forcing):
    body = await body_for(capable(api))
    move, resign = (each.get("function", each) for each in body["tools"])
    schema = move.get("parameters") or move["input_schema"]
    assert (body["tool_choice"], resign["name"], schema["required"]) == (forcing, "resign", ["piece", "to"])
    assert schema["properties"]["to"] == FIELDS["to"] | {"enum": ["a4", "a5"]}
    assert '{"piece":["pawn"],"to":["a4"]}' in move["description"]
    assert "tool_choice" not in await body_for(capable(api, supports_tool_choice=False))


async def test_anthropic_is_not_forced_while_it_thinks():
    assert "tool_choice" not in await body_for(capable(MESSAGES), thinking_level="high")


async def local(messages, *answers, model=TINY, **options):
    """The reply, and the schema of each request that llama.cpp was sent."""
    schemas, script = [], iter(answers)

    async def send(request, reply, constraint):
        assert len(request.system) + sum(len(text_of(each)) for each in request.messages) < 4 * model.context_window
        schemas.append(constraint and constraint.schema)
        reply.write("text", next(script))
        return reply.finish()

    request = Complete(**{"messages": messages, "tools": TOOLS, "session_id": "s", "system": "x" * 19000} | options)
    asker = ModelAsker(model.info, send, ReplyBuilder(model.info), model.tiny)
    return await (choose(request, asker) if request.choose else answer(request, asker, None, in_a_game=True)), schemas


async def test_a_local_model_chooses_the_tool_and_then_its_values_under_a_grammar():
    arguments = {"piece": "pawn", "to": "a4"}
    reply, (first, second) = await local([USER] * 5000, '{"action": "move"}', json.dumps(arguments), choose=LEGAL)
    assert [(call.name, call.arguments) for call in reply.tool_calls] == [("move", arguments)]
    assert first["properties"]["action"]["enum"] == ["move", "resign"]
    forms = [{name: field["enum"] for name, field in form["properties"].items()} for form in second["anyOf"]]
    assert forms == [action["values"] for action in LEGAL[:2]]
    reply, schemas = await local([USER], choose=LEGAL[2:])
    assert (reply.tool_calls[0].name, schemas) == ("resign", [])


def said(text, **more):
    return {"role": "user", "content": text, **more}


async def test_a_small_model_as_a_character_takes_several_actions_or_else_talks():
    both = '[{"move": {"to": "a4"}}, {"resign": {}}]'
    reply, _ = await local([said("Go on")], both, model=SMALL)
    assert [(call.name, call.arguments) for call in reply.tool_calls] == [("move", {"to": "a4"}), ("resign", {})]
    reply, schemas = await local([said("Hello")], '[{"nothing": true}]', "Well met.", model=SMALL)
    assert (text_of(reply), reply.tool_calls, schemas[1]) == ("Well met.", [], None)


async def test_the_tiny_model_is_shown_only_tools_that_the_player_names_and_is_stopped_early():
    _, [schema] = await local([said("Resign now!")], '[{"resign": {}}]')
    assert [form["required"] for form in schema["items"]["anyOf"]] == [["resign"]]
    for messages in [said("Don't resign")], [said("Hello"), said("They all resign", customType="pie-context")]:
        reply, schemas = await local(messages, "Well met. I am the")
        assert (text_of(reply), reply.tool_calls, schemas) == ("Well met.", [], [None])


async def test_a_player_is_not_read_a_tools_data():
    reply, _ = await local([USER, result("a", {"type": "text", "text": '{"ok": true}'})], model=SMALL)
    assert text_of(reply) == "Done."


async def test_the_tiny_model_refuses_to_write_a_text():
    with pytest.raises(PieError, match="too small"):
        await local([USER], tools=[], session_id=None)
