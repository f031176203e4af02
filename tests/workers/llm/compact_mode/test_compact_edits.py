"""What each action does to the level. The sums are code's, so they are exact."""

import json

import pytest


def at(name, *position):
    return name, "worldPosition", position


@pytest.mark.parametrize(
    ("request_", "action", "expected"),
    [
        ("Move the crate to 1 2 3", {"move": "Crate", "to": [1, 2, 3]}, at("Crate", 1, 2, 3)),
        ("Crate up 2 and left 1", {"move": "Crate", "left": 1, "up": 2}, at("Crate", 1, 2.5, 0)),
        ("Move the crate forward 4", {"move": "Crate", "forward": 4}, at("Crate", 2, 0.5, -4)),
        ("Set the crate's x to 0", {"move": "Crate", "x": 0}, at("Crate", 0, 0.5, 0)),
        ("Put the ball on the tree", {"move": "Ball", "on": "Tree"}, at("Ball", -6, 4.5, -4)),
        ("Put the ball on the table", {"move": "Ball", "on": "Table"}, at("Ball", 0, 1.5, -3)),
        ("Drop the lamp on the ground", {"move": "Lamp", "on": "ground"}, at("Lamp", 0, 0, 0)),
        ("Put the cup on the crate", {"move": "Cup", "on": "Crate"}, at("Cup", 2, 1.1, 0)),
        ("Move the cup 1 right", {"move": "Cup", "right": 1}, at("Cup", 1, 1.1, -3)),
        ("Put the ball by the tree", {"move": "Ball", "beside": "Tree"}, at("Ball", -4.5, 0.5, -4)),
        ("The ball goes 3 left of the crate", {"move": "Ball", "left_of": "Crate", "by": 3}, at("Ball", -1, 0.5, 0)),
        ("Ball between tree and crate", {"move": "Ball", "between": ["Tree", "Crate"]}, at("Ball", -2, 1.25, -2)),
        ("Add a capsule on the crate", {"create": "capsule", "on": "Crate"}, at("Capsule", 2, 2, 0)),
        ("Add a 3 m cube on the tree", {"create": "cube", "size": 3, "on": "Tree"}, at("Cube", -6, 5.5, -4)),
        ("Add a small cube on the tree", {"create": "cube", "on": "Tree"}, at("Cube", -6, 4.25, -4)),
        ("Add a cube at 1 2 3", {"create": "cube"}, at("Cube", 1, 2, 3)),
        ("Copy the crate", {"duplicate": "Crate"}, at("Crate 2", 3.5, 0.5, 0)),
        ("Put a copy on the crate", {"duplicate": "Crate", "on": "Crate"}, at("Crate 2", 2, 1.5, 0)),
        ("Make the ball the table's child", {"attach": "Ball", "to": "Table"}, at("Ball", -2, 0.5, 1)),
        ("Free the cup", {"detach": "Cup"}, at("Cup", 0, 1.1, -3)),
        ("Double the table", {"scale": "Table", "times": 2}, ("Table", "scale", [4, 2, 2])),
        ("Shrink the tree 25%", {"shrink": "Tree", "times": 25}, ("Tree", "scale", [0.75, 3, 0.75])),
        ("The tree is 6 m tall", {"scale": "Tree", "times": 6}, ("Tree", "scale", [1, 6, 1])),
        ("Table 3 m wide", {"scale": "Table", "along": "width"}, ("Table", "scale", [2, 1, 3])),
        ("Make the tree half as tall", {"scale": "Tree", "times": 0.5}, ("Tree", "scale", [1, 2, 1])),
        ("Make the tree 1 m taller", {"scale": "Tree", "times": 1}, ("Tree", "scale", [1, 5, 1])),
        ("Make the tree 4 times smaller", {"scale": "Tree", "times": 4}, ("Tree", "scale", [0.25, 1, 0.25])),
        ("The ball looks tiny, make it larger", {"scale": "Ball", "times": 2}, ("Ball", "scale", [2, 2, 2])),
        ("Make the ball smaller", {"scale": "Ball", "times": 2}, ("Ball", "scale", [0.5, 0.5, 0.5])),
        ("Set the tree's scale to 3", {"scale": "Tree", "times": 3}, ("Tree", "scale", [3, 3, 3])),
        ("Raise the ball 50 cm", {"move": "Ball", "up": 0.5}, at("Ball", -2, 1, 1)),
        ("Put the ball at z=3, x=1, y=2", {"move": "Ball", "to": [1, 2, 3]}, at("Ball", 1, 2, 3)),
        ("Zet de bal op (1, 2, 3)", {"move": "Ball", "to": [1, 2, 3]}, at("Ball", 1, 2, 3)),
        ("Send the ball to the origin", {"move": "Ball", "to": "origin"}, at("Ball", 0, 0, 0)),
        ("Turn the crate 30 clockwise", {"rotate": "Crate", "degrees": 30}, ("Crate", "rotation", [0, -30, 0])),
        ("Spin the crate 30 around z", {"rotate": "Crate", "degrees": 30}, ("Crate", "rotation", [0, 0, 30])),
        ("Renomme la caisse en Trésor", {"rename": "Crate", "to": "Trésor"}, ("Trésor", "position", [2, 0.5, 0])),
        ("Turn the table 45", {"rotate": "Table", "degrees": 45}, ("Table", "rotation", [0, 135, 0])),
        ("Crate faces the ball", {"rotate": "Crate", "face": "Ball"}, ("Crate", "rotation", [0, 104.036243, 0])),
        ("Call the crate big box", {"rename": "Crate", "to": "Big box"}, ("big box", "position", [2, 0.5, 0])),
        ("Hide the tree", {"hide": "Tree"}, ("Tree", "active", False)),
        ("Tag the ball as prize", {"tag": "Ball", "as": "prize"}, ("Ball", "tags", ["toy", "prize"])),
        ("The ball is no toy", {"untag": "Ball", "as": "toy"}, ("Ball", "tags", [])),
    ],
)
def test_an_action_leaves_its_object_as_asked(chat, request_, action, expected):
    name, field, value = expected
    chat.say(request_, action)
    assert chat.world()[name][field] == pytest.approx(value)
    assert chat.changed() - {"Crate"} == {name} - {"Crate"}


@pytest.mark.parametrize(
    ("request_", "action", "component", "values"),
    [
        ("Make the lamp blue", {"color": "Lamp", "to": "blue"}, "light", {"intensity": 2, "color": "#0000ff"}),
        ("The lamp, 3 times as bright", {"set": "Lamp", "intensity": 3}, "light", {"intensity": 6}),
        ("Paint the tree like the ball", {"color": "Tree", "like": "Ball"}, "material", {"color": "#ff0000"}),
        ("Make the ball darker", {"color": "Ball", "to": "darker"}, "material", {"color": "#aa0000"}),
        ("The lamp is too dim", {"set": "Lamp", "intensity": 2}, "light", {"intensity": 4}),
        ("The lamp is too bright", {"set": "Lamp", "intensity": 2}, "light", {}),
        ("Let the ball fall, at 3 kg", {"set": "Ball", "physics": True, "mass": 3}, "rigidBody", {"mass": 3}),
        ("Give the ball physics", {"set": "Ball", "physics": True}, "rigidBody", {}),
        ("The crate has 0 hp", {"set": "Crate", "hp": 0}, "data", {"hp": 0}),
        ("Take the light off the lamp", {"set": "Lamp", "light": False}, "light", None),
    ],
)
def test_a_setting_goes_to_the_component_that_has_it(chat, request_, action, component, values):
    chat.say(request_, action)
    [name] = chat.changed()
    assert chat.world()[name]["components"].get(component) == values


def test_a_new_parent_changes_nothing_that_can_be_seen(chat):
    chat.say("Put the tree under the table", {"attach": "Tree", "to": "Table"})
    tree = chat.world()["Tree"]
    assert tree["path"] == "Table/Tree"
    assert tree["bounds"]["min"] == pytest.approx(chat.before["Tree"]["bounds"]["min"])
    assert tree["bounds"]["max"] == pytest.approx(chat.before["Tree"]["bounds"]["max"])


def test_several_new_objects_do_not_overlap(chat):
    chat.say("Stack 3 cubes on the crate", {"create": "cube", "count": 3, "on": "Crate"})
    assert sorted(chat.world()[name]["position"][1] for name in chat.changed()) == [1.5, 2.5, 3.5]
    assert chat.changed() == {"Cube", "Cube 2", "Cube 3"}


def test_a_later_action_sees_what_an_earlier_one_did(chat):
    grow, put = {"scale": "Crate", "times": 3}, {"move": "Ball", "on": "it"}
    chat.say("Triple the crate and put the ball on it", grow, put)
    assert chat.world()["Ball"]["position"] == [2, 2.5, 0]
    assert len(chat.model.requests) == 1


def test_a_clause_that_the_model_left_out_is_asked_for_again(chat):
    move = {"move": "Ball", "up": 1}
    chat.model.answers.append(json.dumps([move]))
    chat.say("Move the ball up 1 and make it white", move, {"color": "it", "to": "white"})
    assert chat.model.requests[-1]["response_format"]["json_schema"]["schema"]["minItems"] == 2
    assert chat.world()["Ball"]["components"]["material"] == {"color": "#ffffff"}


def test_a_change_after_a_copy_is_to_the_copy(chat):
    chat.say("Copy the crate and paint it blue", {"duplicate": "Crate"}, {"color": "Crate", "to": "blue"})
    assert chat.changed() == {"Crate 2"}
    assert chat.world()["Crate 2"]["components"]["material"] == {"color": "#0000ff"}


def test_a_failed_call_is_reported_and_ends_the_plan(chat):
    reply = chat.say("Put the table under the cup, hide the tree", {"attach": "Table", "to": "Cup"}, {"hide": "Tree"})
    assert "Nothing was changed" in reply and chat.changed() == set()
