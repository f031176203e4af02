import pytest

from pie_contracts.agent.messages import OLD_PICTURE
from pie_kernel.agent.prompt.context import leave_out_old_pictures


@pytest.mark.parametrize(
    ("sizes", "kept"),
    [
        pytest.param([25, 25, 25, 25], [25, 25, 25, 25], id="at the limit"),
        pytest.param([25, 25, 25, 25, 20], [None, None, None, 25, 20], id="half go at once"),
        pytest.param([25, 25, 25, 25, 20, 30], [None, None, None, 25, 20, 30], id="and the next turn changes none"),
        pytest.param([25, 90], [None, 90], id="the newest stays"),
    ],
)
def test_old_pictures_give_way_to_a_note_when_all_would_not_fit_in_a_call(sizes, kept):
    messages = [{"content": [{"type": "image", "data": "A" * size}]} for size in sizes]
    leave_out_old_pictures(messages, limit=100)
    note = {"type": "text", "text": OLD_PICTURE}
    assert [None if each["content"] == [note] else len(each["content"][0]["data"]) for each in messages] == kept
