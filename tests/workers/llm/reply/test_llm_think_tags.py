"""Thinking that a server leaves in the text, between tags."""

import pytest
import trio

from pie_contracts import PieError
from pie_contracts.agent.messages import text_of
from pie_contracts.workers.llm import Complete
from pie_llm.reply.builder import ReplyBuilder
from pie_llm.reply.deltas import reporting
from pie_sdk.testing import ScriptedModel
from rig import tidy_host
from workers.llm.canned import INFO

HELLO = Complete(messages=[{"role": "user", "content": "hi"}])


def expecting(tags):
    reply = ReplyBuilder(INFO)
    reply.think_tags = tags
    return reply


def said(deltas):
    return "".join(delta.text for delta in deltas if delta.type == "text")


def streamed(text, size, tags):
    """The text that its deltas showed while it arrived, all that they showed, and the message."""
    reply, deltas = expecting(tags), []
    for start in range(0, len(text), size):
        reply.write("text", text[start : start + size])
        deltas += reply.take_deltas()
    early, message = said(deltas), reply.finish()
    return early, early + said(reply.take_deltas()), message


@pytest.mark.parametrize("size", [1, 2, 3, 5, 8, 100])
@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("<think>secret</think>I know nothing.", "no"),
        ("\n<thinking>\nsecret\n</thinking>\n\nI know nothing.", "no"),
        ("I know <think>secret</think>nothing.", "no"),
        ("secret</think>I know nothing.", "unknown"),
        ("secret\n</think>\n\nI know nothing.", "yes"),
    ],
)
def test_the_secret_is_thinking_and_what_follows_it_streams(text, tags, size):
    early, shown, message = streamed(text, size, tags)
    assert early == shown == text_of(message) == "I know nothing."
    assert [block.thinking.strip() for block in message.content if block.type == "thinking"] == ["secret"]


@pytest.mark.parametrize("size", [1, 4, 100])
@pytest.mark.parametrize("tags", ["no", "unknown", "yes"])
@pytest.mark.parametrize("text", ["a < b, and <thin> is <b>no</b> tag <", " Write `<think>` or `</think>`.", "<thi"])
def test_text_that_only_looks_like_a_tag_is_left_as_it_is(text, tags, size):
    _, shown, message = streamed(text, size, tags)
    assert (shown, [block.text for block in message.content]) == (text, [text])


def test_text_streams_at_once_when_the_server_has_set_thinking_apart():
    reply = expecting("likely")
    reply.write("thinking", "secret")
    reply.write("text", "Hello")
    assert said(reply.take_deltas()) == "Hello"


@pytest.mark.parametrize(("text", "tags"), [("<think>secret", "no"), ("secret", "yes")])
def test_thinking_that_is_cut_off_is_not_the_answer(text, tags):
    reply = expecting(tags)
    reply.write("text", text)
    with pytest.raises(PieError, match="before it said anything"):
        reply.finish(cut_off=True)
    assert said(reply.take_deltas()) == ""


@pytest.mark.parametrize(("tags", "shown"), [("unknown", "So far"), ("likely", ""), ("yes", "")])
async def test_a_stall_shows_held_text_only_if_nothing_suggests_tags(tags, shown, autojump_clock):
    reply, deltas = expecting(tags), []
    async with reporting(reply, deltas.extend):
        reply.write("text", "So far")
        await trio.sleep(60)
        assert said(deltas) == shown
    assert said(deltas) == shown


@pytest.mark.heavy  # It starts two hosts.
async def test_a_model_that_wrote_a_closing_tag_is_remembered_by_the_next_host(tmp_path):
    text = "secret</think>I know nothing."
    with ScriptedModel([{"text": text}, {"text": text, "chunk_size": 6, "drop": True}]) as model:
        heard = []
        for _ in range(2):
            async with tidy_host(model=model, workers=["llm"], home=tmp_path) as host:
                try:
                    await host.call("llm_complete", HELLO, on_progress=lambda each: heard.extend(each.data))
                except PieError as error:
                    heard.append({"type": "text", "text": error.code})
    assert [each["text"] for each in heard if each["type"] == "text"] == ["I know nothing.", "MODEL_ERROR"]
