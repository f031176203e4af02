import pytest

from pie_contracts.agent.brief_results import shortened


@pytest.mark.parametrize(
    ("number", "read"), [(1.23456789, 1.2346), (2.0, 2), (-0.0, 0), (1.23456e-5, 1.23e-5), (6e-17, 0), (1e100, 1e100)]
)
def test_numbers_lose_their_noise_and_keep_their_size(number, read):
    assert repr(shortened("scene_values", {"distance": number})["distance"]) == repr(read)


def test_the_games_own_data_stays_exact():
    data = {"active": True, "chance": 0.123456789, "tags": [], "min": 1, "center": 2}
    assert shortened("scene_values", {"components": {"data": data}}) == {"components": {"data": data}}


def test_what_is_not_a_default_stays():
    child = {"world": "play", "active": False, "parent": "p", "position": [1, 0, 0], "worldPosition": [1, 0, 0]}
    assert shortened("scene_values", child) == child


def test_another_tools_result_is_untouched():
    assert shortened(None, result := {"active": True, "length": 0.123456789}) is result


def test_a_large_edit_still_names_each_object():
    objects = [{"id": str(n), "name": "A", "path": "A", "worldPosition": [n, 0, 0]} for n in range(12)]
    brief = shortened("scene_objects", {"objects": objects, "createdIds": [each["id"] for each in objects]})
    assert brief["objects"][9:] == [
        {"id": "9", "name": "A", "path": "A", "worldPosition": [9, 0, 0]},
        {"id": "10", "path": "A"},
        {"id": "11", "path": "A"},
    ]
    assert brief.keys() == {"objects", "truncated"}


def test_a_trees_failed_action_is_not_taken_for_an_empty_field():
    status = {"lastAction": "jump", "lastActionSuccess": False, "lastError": "", "logs": []}
    assert shortened("tree_status", status) == {"lastAction": "jump", "lastActionSuccess": False}
