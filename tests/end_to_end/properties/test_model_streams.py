import json

import pytest
from httpx import Response
from httpx_sse import EventSource
from hypothesis import given
from hypothesis import strategies as st

from end_to_end.properties.parser_strategies import CUTS, JSON, TEXT, damaged, pieces, spliced
from pie_contracts import PieError
from pie_contracts.agent.messages import text_of
from pie_contracts.bus.codec import pack
from pie_llm.apis.anthropic import MessagesDecoder
from pie_llm.apis.openai_chat import ChatDecoder
from pie_llm.apis.openai_responses import ResponsesDecoder
from pie_llm.reply.builder import ReplyBuilder
from pie_llm.transport.sse import EventSplitter
from workers.llm.canned import INFO

CALLS = st.lists(st.tuples(st.sampled_from("fg"), st.dictionaries(TEXT, JSON, max_size=3)), max_size=3)


def split(chunks):
    splitter = EventSplitter()
    return [event for chunk in chunks for event in splitter.split(chunk)]


@given(
    spliced(b"data:", b"event:", b": ", b" ", b"\n", b"\r", b"\r\n", b"x", "é".encode(), b"\xef\xbb\xbf", b"\xff"), CUTS
)
def test_any_bytes_give_the_same_events_however_they_are_cut(data, cuts):
    assert split(pieces(data + b"\r\n\r\n", cuts)) == split([data + b"\r\n\r\n"])


@given(
    st.lists(st.sampled_from(["data: {}", "data:é x", "data: a:b", "event: delta", ": hello", "id: 7", "", ""])),
    st.sampled_from(["\n", "\r\n", "\r"]),
    CUTS,
)
def test_events_are_those_that_httpx_sse_finds(lines, ending, cuts):
    data = ending.join([*lines, "", ": end", ""]).encode()
    source = EventSource(Response(200, headers={"content-type": "text/event-stream"}, content=data))
    assert split(pieces(data, cuts)) == [(event.data, event.event) for event in source.iter_sse() if event.data]


def chat(thinking, text, calls, cuts, *, careless=False):
    """A careless server gives every call the same index, no id, and its name on each piece."""
    deltas = [{"reasoning_content": piece} for piece in pieces(thinking, cuts)]
    deltas += [{"content": piece} for piece in pieces(text, cuts)]
    for index, (name, arguments) in enumerate(calls):
        for number, piece in enumerate(filter(None, pieces(arguments, cuts))):
            head = {"index": 0} if careless else {"index": index, "id": None if number else f"call{index}"}
            function = {"arguments": piece, "name": name if careless or not number else None}
            deltas.append({"tool_calls": [head | {"function": function}]})
    usage = {"prompt_tokens": 5, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 0}}
    ending = [{"choices": [{"finish_reason": "stop"}]}, {"choices": [], "usage": usage, "error": None}]
    return [{"id": "r", "choices": [{"delta": delta}]} for delta in deltas] + ending


def careless_chat(*reply):
    return chat(*reply, careless=True)


def messages(thinking, text, calls, cuts):
    blocks = [({"type": "thinking"}, "thinking", thinking), ({"type": "text"}, "text", text)]
    for index, (name, arguments) in enumerate(calls):
        blocks.append(
            ({"type": "tool_use", "id": f"call{index}", "name": name, "input": {}}, "partial_json", arguments)
        )
    events = [{"type": "message_start", "message": {"id": "r", "usage": {"input_tokens": 5}}, "error": None}]
    for index, (start, field, whole) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += [{"type": "content_block_delta", "index": index, "delta": {field: p}} for p in pieces(whole, cuts)]
    ending = {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 7}}
    return [*events, ending, {"type": "message_stop"}]


def responses(thinking, text, calls, cuts):
    items = [
        ({"type": "reasoning"}, {"summary": [{"text": thinking}]}, "reasoning_summary_text", thinking),
        ({"type": "message"}, {"content": [{"text": text}]}, "output_text", text),
    ]
    for index, (name, arguments) in enumerate(calls):
        call = {"type": "function_call", "call_id": f"call{index}", "name": name}
        items.append((call, {"arguments": arguments}, "function_call_arguments", arguments))
    events = [{"type": "response.created", "response": {"id": "r", "error": None}}]
    for index, (item, rest, kind, whole) in enumerate(items):
        item, place = item | {"id": f"item{index}"}, {"output_index": index}
        events.append({"type": "response.output_item.added", "item": item} | place)
        events += [{"type": f"response.{kind}.delta", "delta": piece} | place for piece in pieces(whole, cuts)]
        events.append({"type": "response.output_item.done", "item": item | rest} | place)
    return [*events, {"type": "response.completed", "response": {"usage": {"input_tokens": 5, "output_tokens": 7}}}]


APIS = [(chat, ChatDecoder), (careless_chat, ChatDecoder), (messages, MessagesDecoder), (responses, ResponsesDecoder)]


def decode(kind, events, cuts=(1 << 20,)):
    """The message, and the text of its deltas."""
    reply, splitter, told = ReplyBuilder(INFO), EventSplitter(), ""
    decoder = kind(reply)
    stream = "".join(f"data: {json.dumps(event, ensure_ascii=False)}\r\n\r\n" for event in events).encode()
    for chunk in pieces(stream, cuts):
        for event in splitter.split(chunk):
            decoder.feed(*event)
            told += "".join(delta.text for delta in reply.take_deltas() if delta.type == "text")
    return decoder.finish(), told


@pytest.mark.parametrize(("encode", "kind"), APIS)
@given(TEXT, TEXT.map("Hi{}".format), CALLS, CUTS, CUTS)
def test_a_reply_comes_out_as_it_went_in_however_it_is_cut(encode, kind, thinking, text, calls, tokens, chunks):
    events = encode(thinking, text, [(name, json.dumps(arguments)) for name, arguments in calls], tokens)
    message, told = decode(kind, events, chunks)
    assert text_of(message) == told == text
    assert "".join(block.thinking for block in message.content if block.type == "thinking") == thinking
    assert [(call.name, call.arguments) for call in message.tool_calls] == calls
    assert len({call.id for call in message.tool_calls}) == len(calls)
    assert (message.usage.input, message.usage.output) == (5, 7)


@pytest.mark.parametrize(("encode", "kind"), APIS)
@given(data=st.data())
def test_a_damaged_stream_gives_a_model_error_or_a_message_that_can_be_sent(encode, kind, data):
    events = data.draw(damaged(encode("Hm", "Hello", [("f", '{"a":1}')], [4])))
    try:
        message, _ = decode(kind, events)
    except PieError as error:
        assert error.code == "MODEL_ERROR"
        assert pack(error.failure())
    else:
        assert text_of(message).strip() or message.tool_calls
        assert pack(message)
