import itertools

from hypothesis import given
from hypothesis import strategies as st

from pie_host_process.pipe_reader import InputLine, split_lines

PIECES = st.sampled_from([b"\n", b"\r", b"a", b"abc", "\u2028".encode(), b"\xe2", b"\0"])


@given(st.lists(st.lists(PIECES, max_size=6).map(b"".join), max_size=8), st.integers(1, 8))
def test_lines_are_the_same_wherever_the_pipe_cuts_them_and_a_long_one_spoils_no_other(chunks, most):
    *ended, last = b"".join(chunks).split(b"\n")
    expected = [InputLine(text[:most], too_long=len(text) > most) for text in (*ended, *filter(None, [last]))]
    assert list(split_lines(chunks, most)) == expected


def test_a_line_is_refused_before_it_ends():
    assert next(split_lines(itertools.repeat(b"abc"), 4)) == InputLine(b"abca", too_long=True)
