"""What the parsers' properties share."""

import copy
import itertools

from hypothesis import strategies as st

AWKWARD = [None, True, -1, 0, 1, 2, 0.5, 1e308, 2**63, 10**400, "", "x", "\0", "é\n", [], [[]], [0], {}, {"x": 1}]
TEXT = st.text(st.sampled_from('ab {}"\\\n\r:é😀\u2028') | st.characters(codec="utf-8"), max_size=12)
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63 - 1)
    | st.floats(allow_nan=False, allow_infinity=False)
    | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=5,
)
CUTS = st.none() | st.lists(st.integers(0, 40), max_size=12)
"""For `pieces`."""


def spliced(*fragments, most=20):
    """Text or bytes made of these, which finds a grammar's corners far sooner than any text would."""
    return st.lists(st.sampled_from(fragments), max_size=most).map(fragments[0][:0].join)


def pieces(whole, sizes):
    """Pieces of these sizes in turn, of which some may be empty. None is one at a time."""
    start = 0
    for size in itertools.cycle([*sizes, 1] if sizes is not None else [1]):
        if start >= len(whole):
            return
        yield whole[start : (start := start + size)]


def _places(holder):
    for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key])


@st.composite
def damaged(draw, document):
    """A copy of a JSON document with a few of its values removed, swapped for others of it, or made awkward."""
    document, chance = copy.deepcopy(document), draw(st.randoms(use_true_random=True))
    for _ in range(draw(st.integers(1, 3))):
        if not (places := list(_places(document))):
            break
        (holder, key), (other, other_key) = chance.choices(places, k=2)
        if (how := chance.random()) < 0.15:
            del holder[key]
        else:
            holder[key] = copy.deepcopy(other[other_key] if how < 0.35 else chance.choice(AWKWARD))
    return document


@st.composite
def garbled(draw, data):
    """These bytes with a few overwritten, and perhaps cut short."""
    data, chance = bytearray(data), draw(st.randoms(use_true_random=True))
    for _ in range(draw(st.integers(1, 4))):
        data[chance.randrange(min(len(data), chance.choice([64, len(data)])))] = chance.choice(b'\0\1\x7f\xff"[{,\n9')
    return bytes(data[: chance.choice([None, None, chance.randrange(len(data))])])
