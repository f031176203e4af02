import msgpack
import pytest

from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.codec import unpack

NUMBERS = [sign * 2**bits for bits in (0, 6, 7, 8, 15, 16, 31, 32, 62) for sign in (1, -1)]
TEXTS = ["x" * size for size in (0, 1, 31, 32, 255)] + ["\x91\xdc\n", b"", b"\xdd\n" * 100]
MEMBERS = {
    "numbers": [*NUMBERS, 0.5, None, True, False],
    "texts": TEXTS,
    "long texts among numbers": [*NUMBERS * 20, "x" * 256, b"\x90" * 300],
    "lists and maps": [[], {}, [[1]] * 16, {str(key): [key] for key in range(16)}],
}


def count(value):
    members = [*value, *value.values()] if isinstance(value, dict) else value if isinstance(value, list) else []
    return 1 + sum(map(count, members))


@pytest.mark.parametrize("single", [False, True])
@pytest.mark.parametrize("kind", MEMBERS)
def test_a_body_may_hold_exactly_as_many_values_as_the_limit(kind, single):
    value = ["x" * 70_000, MEMBERS[kind] * 100]
    frame = msgpack.packb(value, use_single_float=single)
    assert unpack(frame, max_values=count(value)) == value
    with pytest.raises(PieError) as refusal:
        unpack(frame, max_values=count(value) - 1)
    assert refusal.value.code == ErrorCode.TOO_LARGE


def test_a_list_that_claims_more_than_it_has_is_refused():
    with pytest.raises(PieError) as refusal:
        unpack(b"\xdc\xff\xff" + msgpack.packb("x" * 20) * 1024, max_values=10_000)
    assert refusal.value.code == ErrorCode.BAD_MESSAGE
