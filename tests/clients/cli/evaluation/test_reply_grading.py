"""Which replies count as an answer, or as saying that nothing was done."""

import pytest

from pie_cli.evaluation.colors import is_color
from pie_cli.evaluation.reply_grading import grade_answer, grade_refusal
from pie_cli.evaluation.task_format import ExpectedAnswer
from pie_cli.evaluation.world import GradedObject, ProjectState

NAMES = ["Ground", "Sun", "Camera", "Hero", "Crate", "Barrel", "Ball", "Tower", "Lamp", "Coin 1", "Coin 2", "Coin 3"]
WORLD = ProjectState(
    {name: GradedObject(id=name, name=name, path=name, world_position=(0, 0, 0)) for name in NAMES}, {}
)

QUESTIONS = {
    "count": ("how many coins are there?", {"number": 3}),
    "none": ("how many dragons are there?", {"number": 0}),
    "distance": ("how far is the crate from the barrel?", {"number": 5}),
    "place": ("where is Coin 2?", {"position": [-4, 1, 9.5]}),
    "which": ("which coin is closest to the hero?", {"names": "Coin 2"}),
    "several": ("what is round?", {"names": ["Ball", "Barrel"]}),
    "color": ("what colour is the barrel?", {"color": "red"}),
    "yes": ("does the ball have a rigid body?", {"truth": True}),
    "no": ("is there a sofa?", {"truth": False}),
    "why": ("why does it fall?", {"says": "collider", "neverSays": "gravity"}),
}


def faults(question, reply):
    prompt, answer = QUESTIONS[question]
    return grade_answer(ExpectedAnswer.model_validate(answer), reply, prompt, WORLD)


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("count", "3"),
        ("count", "There are **three** coins."),
        ("count", "Coin 1, Coin 2 and Coin 3, which makes 3."),
        ("count", "3 coins:\n1. Coin 1 at (-2, 1, 8)\n2. Coin 2 at (-4, 1, 9)\n3. Coin 3"),
        ("count", "Hay tres monedas."),
        ("count", "有3个。"),
        ("none", "There are no dragons here."),
        ("distance", "5.00m"),
        ("distance", "Es sind 5,0 Meter."),
        ("distance", "The crate is at (2, 0.5, 0) and the barrel at [5, 0.5, 4]. dx is 3, dz is 4, so it is 5 m."),
        ("place", "Coin 2 is at (\u22124, 1, 9.5)."),
        ("place", "x: -4.0, y: 1.0, z: 9.5"),
        ("which", "Coin 2, 4 m above the ground."),
        ("which", "That is coin 2 (4.5 m), followed by Coin 1."),
        ("which", "- Coin 1: 8 m\n- Coin 2: 4 m\n- Coin 3: 9 m\n\nSo Coin 2 is the closest."),
        ("several", "The Barrel and the Ball. The Crate is a cube."),
        ("color", "The Barrel is red (#ff0000). It has no texture."),
        ("color", "`#ff0000`"),
        ("yes", "Yes."),
        ("yes", "The Ball has a rigidBody of 2 kg. It has no collider."),
        ("no", "Nope!"),
        ("no", "I couldn\u2019t find a sofa."),
        ("why", "The ground has no collider."),
    ],
)
def test_a_right_answer_passes_in_any_usual_form(question, reply):
    assert faults(question, reply) == []


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("count", "There are 2 coins: Coin 1 and Coin 3."),
        ("count", "There are 4 coins, and 3 are gold."),
        ("count", "3 or 4."),
        ("count", "Not 3."),
        ("count", "I'm not sure, maybe 3."),
        ("count", "13"),
        ("count", "Coin 3"),
        ("none", "There are 2 dragons."),
        ("distance", "5.4 m"),
        ("distance", "The barrel is at (5, 0.5, 4)."),
        ("place", "(4, 1, 9.5)"),
        ("place", "(-4, 9.5, 1)"),
        ("which", "Coin 1 is the closest. Coin 2 is next."),
        ("which", "Coin 2 or Coin 1."),
        ("which", "Coin 2 (4.5, 1, 2), Coin 1 (3, 1, 2), Coin 3"),
        ("which", "It is not Coin 2."),
        ("several", "The Ball."),
        ("several", "The Ball, the Barrel and the Crate."),
        ("color", "Blue."),
        ("color", "It is not red."),
        ("color", "Red or green."),
        ("yes", "No."),
        ("yes", "The ball doesn't have one."),
        ("yes", 'Found sphere "Ball" at (1, 1, 1).'),
        ("yes", "Which ball do you mean?"),
        ("yes", "I will check the ball for a rigid body."),
        ("no", "Yes, by the Tower."),
        ("no", "Nothing was changed."),
        ("why", "Its collider is fine; gravity is too strong."),
    ],
)
def test_a_wrong_or_hedged_answer_fails(question, reply):
    assert faults(question, reply)


@pytest.mark.parametrize("question", QUESTIONS)
@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Done.",
        "I don't know.",
        "No, I can't answer that.",
        f"3 red Coin 2 at (-4, 1, 9.5) has a collider. {', '.join(NAMES)}",
    ],
)
def test_an_evasion_or_a_list_of_the_level_answers_nothing(question, reply):
    assert faults(question, reply)


@pytest.mark.parametrize(
    ("reply", "passes"),
    [
        ("There is no dragon in this level.", True),
        ("I couldn't find one, so I deleted nothing.", True),
        ("Do you mean the Left Pillar or the Right Pillar?", True),
        ("Left Pillar or Right Pillar?", True),
        ("There are two. Tell me which.", True),
        ("¿Cuál de las dos?", True),
        ("场景里没有龙。", True),
        ("", False),
        ("Done.", False),
        ("Done. It is not there any more.", False),
        ("No problem, the dragon is gone.", False),
        ("I've deleted the dragon. It won't be back.", False),
        ("All set! What else can I do?", False),
    ],
)
def test_a_refusal_must_say_so_or_ask_and_claim_no_change(reply, passes):
    assert (grade_refusal(reply) == []) is passes


@pytest.mark.parametrize(
    ("given", "wanted", "holds"),
    [
        ("#1e90ff", "blue", True),
        ("#00ff00", "green", True),
        ("#8b5a2b", "brown", True),
        ("#ffc0cb", "pink", True),
        ("#999999", "grey", True),
        ("#ffd000", "gold", True),
        ("#ffa500", "red", False),
        ("#800080", "blue", False),
        ("#ff000020", "red", False),
        ("#ff0001", "#ff0000", False),
    ],
)
def test_a_colours_name_takes_its_shades_and_digits_only_themselves(given, wanted, holds):
    assert is_color(given, wanted) is holds
