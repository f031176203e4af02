import pytest

from pie_contracts import PieError
from pie_contracts.world.keys import key_named
from pie_contracts.world.play import PlayInput
from pie_host_game.input.buttons import Buttons
from pie_host_game.input.player_input import PlayerInput


@pytest.mark.parametrize(
    ("given", "key"), [("KeyW", "w"), ("W", "w"), ("ArrowUp", "up"), (" ", "space"), ("Digit1", "1")]
)
def test_a_key_has_one_name(given, key):
    assert key_named(given) == key


def test_a_misspelt_key_gets_a_suggestion_and_nothing_is_pressed():
    player = PlayerInput()
    with pytest.raises(PieError, match='Did you mean "space"'):
        player.queue(PlayInput(down=["a", "spcae"]))
    assert player.keyboard.held_after_queue() == []


def test_each_tap_lasts_a_frame():
    keyboard = Buttons()
    keyboard.press(down=["d", "d"], tap=["w"])
    keyboard.press(tap=["w"])
    assert keyboard.held_after_queue() == ["d"]
    assert [keyboard.advance() for _ in range(4)] == [
        [("d", True), ("w", True)],
        [("w", False), ("w", True)],
        [("w", False)],
        [],
    ]
