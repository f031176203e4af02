"""A small model may write anything that its schema allows."""

import json
import random

import pytest

PIECES = [
    *("move the crate", "make it 0 times as tall", "put a light on the table", "between the coins and the ball"),
    *("to -3", "by 200%", "rotate all 90 around z", "face the lamp", "called x/y", "at 1 2 3", "at 1e9, 0, 0"),
    *("toward it", "2 m apart in a circle", "3 cubes", "hp mass physics collider", "tag as toy"),
    *("a child of the cup", "same colour as the tree", "darker", "#12345", "rgb 1 2 300", "undo redo"),
    *("how many", "where is", "how far", "taller or shorter", "what is there?", "set text and fov to 5"),
    *("a spot light", "left of", "the origin", "into a plane", "again", "2 by 0 by 3", "glow"),
    *("the camera's layer",),
]
PHRASES = [
    *("Crate", "it", "them", "all", "coins", "Lamp", "Cup", "Table", "origin", "dragon", "nearest to Ball"),
    *("all except Floor", "Coin 1-9", "tallest", "on Table", "*", "two coins", "parent of Cup"),
    *("within 2 m of Crate", "Ball and Tree", "first", "of", "."),
]


def drawn(schema, chance):
    if "anyOf" in schema:
        return drawn(chance.choice(schema["anyOf"]), chance)
    if "enum" in schema or "const" in schema:
        return chance.choice(schema.get("enum") or [schema.get("const")])
    if "properties" in schema:
        keys = [key for key in schema["properties"] if key in schema["required"] or chance.random() < 0.5]
        return {key: drawn(schema["properties"][key], chance) for key in keys}
    if schema["type"] == "array":
        return [drawn(schema["items"], chance) for _ in range(chance.randint(1, 2))]
    return chance.choice({"string": PHRASES, "boolean": [True, False]}.get(schema["type"], [0, 1, -2, 0.5, 1e11]))


@pytest.mark.heavy
@pytest.mark.parametrize("seed", range(20))
def test_no_answer_fails_a_turn(chat, seed):
    chance = random.Random(seed)
    for _ in range(12):
        chat.model.answers[:] = [lambda schema: json.dumps(drawn(schema, chance))] * 2
        assert chat.say("please " + " ".join(chance.sample(PIECES, 4)) + " the crate, ball, cup, lamp or coins")
