import base64
import contextlib
import json

import msgpack
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pie_contracts import PieError
from pie_contracts.bus.codec import outline, pack, parse_message, to_json, unpack, unpack_body, unpack_header
from pie_contracts.bus.limits import MAX_DEPTH
from pie_gateway.websocket.messages import frames_of, read_message

TEXTS = st.text('"\\,:[]{} \nu0é\u2028😀', max_size=6)
SCALARS = st.none() | st.booleans() | st.integers(-(2**63), 2**64 - 1) | TEXTS
VALUES = st.recursive(
    SCALARS | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXTS, inner, max_size=4),
    max_leaves=10,
)


def count(value):
    if isinstance(value, dict):
        return 1 + len(value) + sum(map(count, value.values()))
    return 1 + sum(map(count, value)) if isinstance(value, list) else 1


def depth(value):
    members = value.values() if isinstance(value, dict) else value
    return 1 + max(map(depth, members), default=0) if isinstance(value, dict | list) else 0


@given(VALUES, st.sampled_from([None, 1]))
@example(["\\", '",[', {}, [[]], {"\\\\": ""}], None)
def test_both_encodings_give_a_value_back_and_count_it_exactly(value, indent):
    value = [value]
    frame, text, values = pack(value), to_json(value, indent=indent).encode(), count(value)
    assert unpack(frame, max_values=values) == parse_message(text, max_values=values) == value
    with pytest.raises(PieError, match=f"{values - 1} values"):
        unpack(frame, max_values=values - 1)
    with pytest.raises(PieError, match=f"{values - 1} values"):
        parse_message(text, max_values=values - 1)


@given(VALUES, st.booleans())
def test_both_encodings_stop_at_the_same_depth(value, in_maps):
    for _ in range(MAX_DEPTH - depth(value)):
        value = {"a": value} if in_maps else [value]
    assert unpack_body(pack(value), wrappers=0) == parse_message(to_json(value).encode()) == value
    with pytest.raises(PieError, match="128 deep"):
        unpack_body(pack([value]), wrappers=0)
    with pytest.raises(PieError, match="128 deep"):
        parse_message(to_json([value]).encode())


@given(VALUES, st.integers(0, 60), st.binary(max_size=6), st.integers(0, 3))
@example(None, 0, msgpack.packb(msgpack.Timestamp(1)), 1)
def test_a_damaged_frame_is_refused_or_is_plain_data(value, at, patch, cut):
    frame = pack(value)
    frame = frame[:at] + patch + frame[at + cut :]
    with contextlib.suppress(PieError):
        unpack_header(frame)
    with contextlib.suppress(PieError):
        assert "Timestamp" not in repr(unpack(frame, max_values=8))


@given(st.sampled_from(["call", "result", "event"]), TEXTS, VALUES, st.binary(max_size=8))
def test_a_websocket_message_is_the_same_message_on_the_bus(kind, call_id, value, data):
    text = to_json({"kind": kind, "id": call_id, "body": [value, data]}).encode()
    header, body = frames_of(read_message(text, 1000))
    assert (unpack_header(header).kind, unpack_header(header).id) == (kind, call_id)
    assert unpack_body(body) == [value, base64.b64encode(data).decode()]


@given(VALUES, st.integers(0, 80), st.binary(max_size=3))
def test_a_damaged_websocket_message_is_refused_or_can_be_sent(value, at, patch):
    text = to_json({"kind": "call", "id": "1", "body": value}).encode()
    text = text[:at] + patch + text[at + 1 :]
    assert isinstance(outline(text), dict)
    with contextlib.suppress(PieError):
        header, body = frames_of(read_message(text, 1000))
        to_json([unpack(header), unpack(body)])


@given(VALUES, st.booleans())
def test_an_outline_has_the_messages_own_id_and_never_an_inner_one(value, id_first):
    body = {"body": {"id": "inner", "value": value, "kind": "inner"}}
    assert outline(json.dumps({"id": 7} | body if id_first else body | {"id": 7}).encode()) == {"id": 7}
