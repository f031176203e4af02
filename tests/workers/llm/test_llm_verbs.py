"""What a tiny model is offered, and what becomes of its choice."""

import json

import pytest

from pie_contracts import Capability, Verb
from pie_contracts.llm import Complete, ModelInfo
from pie_contracts.messages import AssistantMessage, Text, text_of
from pie_contracts.verbs import VerbChoice
from pie_llm.reply import Reply
from pie_llm.verbs.choosing import answer
from pie_scene.verbs import EDIT_VERBS

INFO = ModelInfo(provider="local", id="tiny", name="tiny", api="", context_window=1, max_tokens=1)
TOOLS = [Capability(name="scene_object_edit", verbs=EDIT_VERBS), Capability(name="scene_query", read_only=True)]
NAMES = {"cube", "cube 2", "crate", "red door"}


async def turn(last, choice=None, tools=TOOLS):
    """The reply, and the values that the model was offered for each verb."""
    offered = {}

    async def ask(_, schema):
        for form in schema["oneOf"]:
            fields = dict(form["properties"])
            assert form["required"] == list(fields)
            verb = fields.pop("verb")["const"]
            offered[verb] = {name: field["enum"] for name, field in fields.items()}
        assert offered.pop("none") == {}
        return AssistantMessage(content=[Text(text=json.dumps(choice or {"verb": "none"}))])

    async def query(_, arguments):
        return {"results": [{}] if arguments["name"].lower() in NAMES else []}

    last = {"role": "user", "content": last} if isinstance(last, str) else last
    return await answer(Complete(messages=[last], tools=tools), Reply(INFO), ask, query), offered


@pytest.mark.parametrize(
    ("prompt", "offers"),
    [
        ("Move Cube 2 to (1.5, -2, .5)", {"move": {"target": ["Cube 2"], "position": [[1.5, -2, 0.5]]}}),
        ("Move Cube 2 from 0 0 0 to (1.5, -2, .5)", {}),
        ("Paint the Red Door dark blue or gold", {"paint": {"target": ["Red Door"], "color": ["dark blue", "gold"]}}),
        ('Add a ball called "red moon"', {"create": {"name": ["red moon"], "primitive": ["sphere"]}}),
        ("Make a teal cube", {"create": {"color": ["teal"], "primitive": ["cube"]}}),
        ("Please delete the crate.", {"delete": {"target": ["crate"]}}),
        (
            "Make cube teal",
            {"create": {"color": ["teal"], "primitive": ["cube"]}, "paint": {"target": ["cube"], "color": ["teal"]}},
        ),
    ],
)
async def test_the_model_is_offered_only_values_that_are_in_the_prompt(prompt, offers):
    assert (await turn(prompt))[1] == offers


@pytest.mark.parametrize(
    "prompt",
    [
        "Hello!",
        "Why did you make the crate red?",
        "Don\u2019t delete the crate",
        "Delete the dragon",
        "Delete Cube 7",
        "Delete the crate's lid",
        "Delete the cube, the crate",
        "Remove the paint from the crate",
        "Set the crate's rotation to (0, 90, 0)",
        "Create a cube at (1, 2)",
        "Create a cube at (1, 2, 3, 4)",
        "Create a cube. " * 50,
    ],
)
async def test_a_prompt_that_no_verb_can_serve_changes_nothing_and_says_what_can_be_done(prompt):
    reply, offered = await turn(prompt, {"verb": "delete", "target": "crate"})
    assert (offered, reply.tool_calls) == ({}, [])
    assert "I changed nothing" in text_of(reply) and "Move Door" in text_of(reply)


async def test_any_tool_may_offer_verbs_and_the_models_choice_becomes_an_ordinary_call():
    blanks = {"sky": VerbChoice(phrases={"rain": "wet", "sun": "dry"})}
    verb = Verb(name="set", fixed={"now": True}, blanks=blanks, examples={"Bring sun": {"sky": "dry"}}, cues=["bring"])
    tools = [Capability(name="weather", verbs=[verb])]
    reply, _ = await turn("Enough sun, bring rain", {"verb": "set", "sky": "wet"}, tools)
    assert [(call.name, call.arguments) for call in reply.tool_calls] == [("weather", {"now": True, "sky": "wet"})]
    for declined in {"verb": "none"}, {"verb": "set", "sky": "frogs"}:
        assert (await turn("Bring rain", declined, tools))[0].stop_reason == "stop"


async def test_names_are_looked_up_only_with_a_read_only_tool():
    assert (await turn("Delete the crate", tools=[TOOLS[0], Capability(name="scene_query")]))[1] == {}


@pytest.mark.parametrize(("is_error", "said"), [(False, "Made it."), (True, "The tool's text.")])
async def test_after_a_result_the_reply_is_the_tools_own_words(is_error, said):
    result = {"role": "toolResult", "toolCallId": "a", "toolName": "f", "isError": is_error}
    result |= {"content": [{"type": "text", "text": "The tool's text."}], "details": {"summary": "Made it."}}
    reply, offered = await turn(result)
    assert (text_of(reply), reply.tool_calls, offered) == (said, [], {})
