"""Which objects an action reaches, and when the user is asked instead."""

import pytest

COINS = {"Coin 1", "Coin 2", "Coin 3"}


@pytest.mark.parametrize(
    ("request_", "phrase", "names"),
    [
        ("hide the crate", "Crate", {"Crate"}),
        ("hide the craet", "Crate", {"Crate"}),
        ("hide the sphere", "Ball", {"Ball"}),
        ("hide the red one", "red one", {"Ball"}),
        ("hide the brown box", "brown box", {"Crate"}),
        ("hide the toys", "toys", {"Ball"}),
        ("hide the coins", "all coins", COINS),
        ("hide every coin", "Coin 1-3", COINS),
        ("hide the coins", "Coin 1", COINS),
        ("hide the rightmost coin", "Coin 1", {"Coin 3"}),
        ("hide the second coin", "Coin 2", {"Coin 2"}),
        ("hide the second coin", "second coin", {"Coin 2"}),
        ("hide the tallest cylinder", "tallest cylinder", {"Tree"}),
        ("hide the coin closest to the crate", "coin nearest to Crate", {"Coin 1"}),
        ("hide what is on the table", "on Table", {"Cup"}),
        ("hide all coins but the first", "all coins except Coin 1", {"Coin 2", "Coin 3"}),
        ("hide the ball and the tree", "Ball and Tree", {"Ball", "Tree"}),
    ],
)
def test_a_phrase_that_the_request_bears_out_reaches_just_its_objects(chat, request_, phrase, names):
    chat.say(request_, {"hide": phrase})
    assert chat.changed() == names


@pytest.mark.parametrize(
    ("request_", "phrase", "told"),
    [
        ("delete the dragon", "dragon", 'cannot find "dragon"'),
        ("delete the dragon", "Tree", "Do you mean Tree?"),
        ("delete the crane", "Crate", "Do you mean Crate?"),
        ("delete the blue crate", "blue crate", "cannot find"),
        ("delete the blue crate", "Crate", "Do you mean Crate?"),
        ("delete the coin", "coin", "Coin 1, Coin 2 or Coin 3?"),
        ("delete the coin", "Coin 1", "Coin 1, Coin 2 or Coin 3?"),
        ("delete the coin", "all coins", "Coin 1, Coin 2 or Coin 3?"),
        ("delete coin 7", "Coin 3", "Coin 1, Coin 2 or Coin 3?"),
        ("delete it", "it", "Which object"),
        ("delete the dragons", "all", "Which one"),
        ("delete all the dragons", "Tree", "Do you mean Tree?"),
        ("delete all the dragons", "all", "Which one"),
        ("delete all but the dragon", "all except dragon", "cannot find"),
    ],
)
def test_a_target_that_the_request_does_not_bear_out_is_asked_about(chat, request_, phrase, told):
    assert told in chat.say(request_, {"delete": phrase})
    assert chat.changed() == set()


def test_a_doubtful_part_stops_the_whole_request(chat):
    chat.say("delete the crate and the dragon", {"delete": "Crate"}, {"delete": "dragon"})
    assert chat.changed() == set()


def test_a_translation_is_put_in_the_levels_words_and_bears_a_target_out(chat):
    chat.say("Lösche die Kiste", {"delete": "Crate"})
    assert chat.changed() == {"Crate"}


@pytest.mark.parametrize(
    ("request_", "action"),
    [
        ("rename the crate", {"rename": "Crate", "to": "Box"}),
        ("put the ball above the crate", {"move": "Ball", "to": [1, 1, 2]}),
        ("move the ball up 2", {"move": "Ball", "up": 3}),
        ("paint the crate green", {"color": "Crate", "to": "red"}),
        ("make the ball taller", {"set": "Ball", "mass": 2}),
        ("put the ball on the table", {"create": "sphere", "on": "Table"}),
        ("add a cube", {"create": "cylinder"}),
        ("color the left coin red", {"move": "Coin 1", "left": 1}),
        ("what colour is the ball?", {"delete": "Ball"}),
        ("remove the tag from the ball", {"delete": "Ball"}),
        ("add a green cylinder", {"duplicate": "Tree"}),
        ("open the crate", {"undo": 1}),
    ],
)
def test_a_value_that_the_request_does_not_give_is_not_offered_and_is_refused(chat, request_, action):
    assert "With this model I can" in chat.say(request_, action)
    assert chat.changed() == set()


@pytest.mark.parametrize("phrase", ["it", "Ball"])
def test_it_is_what_the_last_request_was_about(chat, phrase):
    chat.say("where is the ball?", {"get": "position", "of": "Ball"})
    chat.say("hide it", {"hide": phrase})
    assert chat.changed() == {"Ball"}


def test_a_new_selection_comes_before_the_conversation(chat):
    chat.say("where is the ball?", {"get": "position", "of": "Ball"})
    chat.say("hide them", {"hide": "them"}, selection=["Tree", "Crate"])
    assert chat.changed() == {"Tree", "Crate"}


def test_the_conversation_comes_before_an_old_selection(chat):
    chat.say("add a cube", {"create": "cube"}, selection=["Tree"])
    chat.say("make it blue", {"color": "it", "to": "blue"}, selection=["Tree"])
    assert chat.changed() == {"Cube"}


@pytest.mark.parametrize(("answer", "names"), [("the second one", {"Coin 2"}), ("3", {"Coin 3"}), ("all", COINS)])
def test_the_answer_to_which_one_is_taken(chat, answer, names):
    chat.say("delete the coin", {"delete": "Coin 1"})
    chat.say(answer)
    assert chat.changed() == names


def test_a_yes_to_a_suggestion_is_taken(chat):
    chat.say("delete the chest", {"delete": "Crate"})
    chat.say("yes")
    assert chat.changed() == {"Crate"}


def test_in_a_large_level_an_object_is_found_by_name_and_too_many_are_refused(chat):
    rocks = [{"action": "create", "name": f"Rock {n}", "primitive": "cube"} for n in range(2100)]
    chat.begin([*rocks, {"action": "create", "name": "Old Well", "primitive": "cylinder"}])
    chat.say("raise the well and rock 2050", {"move": "well", "up": 1}, {"move": "Rock 2050", "up": 2})
    assert [
        each["name"] for each in chat.call("scene_query", {"near": {"position": [0, 2, 0], "radius": 1}})["results"]
    ] == [
        "Rock 2050",
        "Old Well",
    ]
    assert "2,101 objects" in chat.say("delete the rocks", {"delete": "all rocks"})
    assert "2,101" in chat.say("how many objects are there?", {"count": "objects"})
    assert chat.call("scene_query")["total"] == 2101
