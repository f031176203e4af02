"""Questions, undo, and what the model reads."""

import itertools
import json

import pytest


@pytest.mark.parametrize(
    ("question", "action", "answer"),
    [
        ("How many?", {"count": "coins"}, "There are 3."),
        ("How many?", {"count": "cylinders"}, "There are 5."),
        ("How many?", {"count": "dragons"}, 'There are none (0): nothing in the level fits "dragons".'),
        ("Is there a light?", {"exists": "light"}, "Yes: Lamp."),
        ("Which is it?", {"find": "tallest"}, "Tree."),
        ("Which is it?", {"find": "nearest to Coin 3"}, "Coin 2."),
        ("Which coin is nearest the ball?", {"find": "nearest to Ball"}, "Coin 1."),
        ("position of the ball?", {"get": "position", "of": "Ball"}, "Ball is at (-2, 0.5, 1)."),
        ("Where is it?", {"get": "position", "of": "Cup"}, "Cup is at (0, 1.1, -3)."),
        ("What colour?", {"get": "color", "of": "Crate"}, "Crate is saddlebrown (#8b4513)."),
        ("How tall?", {"get": "height", "of": "Tree"}, "Tree is 4 m tall."),
        ("What is its hp?", {"get": "hp", "of": "Crate"}, "Crate has the hp 10."),
        ("How far?", {"distance": "Coin 1", "to": "Coin 3"}, "2 m from Coin 1 to Coin 3."),
        ("Which, this or that?", {"compare": "Table", "with": "Tree", "which": "taller"}, "Tree is taller."),
    ],
)
def test_a_question_is_answered_from_the_level(chat, question, action, answer):
    assert chat.say(question, action) == answer
    assert chat.changed() == set()


def test_a_count_in_a_place_that_is_not_an_object_is_not_taken_for_none(chat):
    assert 'which object "Beach"' in chat.say("How many coins are on the beach?", {"count": "coins on Beach"})


@pytest.mark.parametrize("answer", ["I deleted the crate!", '[{"explode": "Crate"}]', '[{"delete": "Crate"', "[]"])
def test_what_the_model_claims_is_never_passed_on(chat, answer):
    assert chat.say("delete the crate", answer).startswith("I changed nothing.")
    assert chat.changed() == set()


def test_an_answer_from_a_server_that_ignores_the_schema_is_still_read(chat):
    chat.say("make the crate blue", '```json\n[{"to": "blue", "color": "Crate"}]\n```')
    assert chat.changed() == {"Crate"}


def test_undo_takes_back_whole_requests_one_after_another_and_redo_makes_one_again(chat):
    chat.say("hide the ball and the tree", {"hide": "Ball"}, {"hide": "Tree"})
    chat.say("delete the crate", {"delete": "Crate"})
    chat.say("how many coins?", {"count": "coins"})
    for verb, changed in ("undo", {"Ball", "Tree"}), ("undo", set()), ("redo", {"Ball", "Tree"}), ("undo", set()):
        reply = chat.say(f"{verb} that", {verb: 1})
        assert chat.changed() == changed, reply
    assert "nothing to undo" in chat.say("undo", {"undo": 1})


def test_a_request_after_the_users_own_undo_is_the_request_and_not_the_hosts_note(chat):
    chat.say("delete the crate", {"delete": "Crate"})
    chat.call("turn_rewind", chat.session)
    chat.say("hide the tree", {"hide": "Tree"})
    assert chat.changed() == {"Tree"}
    assert chat.model.requests[-1]["messages"][-1]["content"].endswith("hide the tree")


def test_the_conversation_outlasts_the_llm_worker(chat):
    chat.say("add a cube", {"create": "cube"})
    chat.run(chat.host.kill, "llm")
    chat.say("hide it", {"hide": "it"})
    assert chat.world()["Cube"]["active"] is False


def test_each_request_only_adds_to_the_last_until_old_ones_go_and_it_stays_small(chat):
    for number in range(20):
        chat.say(f"add a cube called C{number}x", {"create": "cube", "name": f"C{number}x"})
    prompts = [request["messages"] for request in chat.model.requests]
    assert sum(later[: len(earlier)] != earlier for earlier, later in itertools.pairwise(prompts)) == 2
    assert max(len(json.dumps(each)) for each in prompts) < 8000
    assert not any("tools" in request for request in chat.model.requests)
