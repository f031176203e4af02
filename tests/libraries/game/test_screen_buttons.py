"""A game's UI: its stacking, the press of a button, and what a mod can do with them."""

import pytest

from libraries.game.plain_host import PlainGame
from libraries.world.scene_driver import Driver
from pie_contracts import PieError
from pie_host_game.input.screen_buttons import check_reachable, find_button
from pie_host_world.screen import stacked

MOD = """
let health, coin;
async function game_init(api) {
  [health, coin] = [await api.find("Health"), await api.find("Coin")];
  coin.value = 5;
}
function game_onButton(api, { button }) {
  api.log(button.name, button.text, button.disabled, health.value, coin.value);
  health.value -= 30;
  health.text = `${health.value} of ${health.max}`;
  button.text = "Again";
  button.color = "red";
  button.disabled = true;
}"""


@pytest.fixture
def world():
    world = Driver()
    world.create("Health", components={"bar": {"max": 100}})
    world.create("Coin", primitive="sphere")
    world.create("Menu")
    world.create("Start", parent="Menu", components={"button": {"text": "New game"}})
    world.create("Backdrop", parent="Menu", components={"image": {}})
    return world


@pytest.fixture
def start(world, tmp_path):
    games = []
    yield lambda: games.append(PlainGame(tmp_path, world.scene)) or games[-1]
    for game in games:
        game.close()


def next_events(game):
    return [(event.type, event.a and event.a.name) for event in game.running.game.step(1)]


def order(world):
    return [shown.item.name for shown in stacked(world.scene, world.scene.active_objects())]


def test_a_panel_lies_behind_its_siblings_and_a_newer_menu_in_front_of_an_older_one(world):
    world.create("Pause", components={"image": {}})
    world.create("Resume", parent="Pause", components={"button": {}})
    world.create("Tag", components={"text": {"text": "Coin", "follow": "Coin"}})
    assert order(world) == ["Tag", "Health", "Backdrop", "Start", "Pause", "Resume"]


def test_order_lifts_an_object_with_all_under_it(world):
    world.create("Number", parent="Health", components={"text": {"text": "3"}})
    world.update("Health", components={"bar": {"order": 1}})
    assert order(world) == ["Backdrop", "Start", "Health", "Number"]


def test_fields_may_have_the_names_that_they_have_elsewhere(world):
    world.update("Start", components={"button": {"label": "Go", "size": [300, 80], "zIndex": 2}})
    button = world.inspect("Start").components.button
    assert (button.text, button.width, button.height, button.order) == ("Go", 300, 80, 2)


def test_a_bar_with_a_large_value_must_say_what_full_is(world):
    with pytest.raises(PieError, match="unless you give a `max`"):
        world.create(components={"bar": {"value": 80}})


@pytest.mark.parametrize(
    "given", [{"button": "Start"}, {"button": "new game"}, {"mouse": {"position": [700, 370], "tap": ["left"]}}]
)
def test_a_button_is_pressed_by_its_name_its_text_or_the_mouse(start, given):
    game = start()
    game.call("play_input", **given)
    assert next_events(game) == [("button", "Start")]


@pytest.mark.parametrize(("past_ui", "events"), [(False, []), (True, [("click", None)])])
def test_a_backdrop_keeps_a_click_from_the_world_unless_a_page_has_let_it_by(start, past_ui, events):
    game = start()
    game.call("play_input", mouse={"position": [50, 600], "tap": ["left"]}, pastUi=past_ui)
    assert next_events(game) == events


@pytest.mark.parametrize(
    ("target", "edit", "why"),
    [
        ("Menu", {"active": False}, 'hidden, since "Menu" is not active'),
        ("Start", {"components": {"button": {"enabled": False}}}, "hidden, by `enabled: false`"),
        ("Start", {"components": {"button": {"disabled": True}}}, "it is disabled"),
    ],
)
def test_a_press_that_is_waiting_is_lost_and_a_new_one_refused_once_it_cannot_be_made(start, target, edit, why):
    game = start()
    game.call("play_input", button="Start")
    game.call("scene_object_edit", action="update", target=target, **edit)
    assert next_events(game) == []
    with pytest.raises(PieError, match=why):
        game.call("play_input", button="Start")


def test_a_button_that_does_not_exist_is_an_error_that_lists_those_shown(start):
    with pytest.raises(PieError, match=r'There is no button "Coin"\. The screen shows "Start"'):
        start().call("play_input", button="Coin")


def test_of_two_buttons_with_one_name_the_one_that_is_shown_is_meant(world):
    world.create("Other")
    other = world.create("Start", parent="Other", components={"button": {}})
    with pytest.raises(PieError, match=r"Menu/Start.*Other/Start"):
        find_button(world.scene, "Start")
    world.update("Menu", active=False)
    assert find_button(world.scene, "Start").id == other.id


@pytest.mark.parametrize(
    ("edit", "why"),
    [
        ({"action": "create", "name": "Quit", "components": {"button": {}}}, 'covered by "Quit"'),
        ({"action": "create", "name": "Fade", "components": {"image": {"order": 1}}}, 'covered by "Fade"'),
        ({"action": "update", "target": "Start", "components": {"button": {"offset": [0, 500]}}}, "off the screen"),
    ],
)
def test_a_button_that_a_player_could_not_reach_says_why(world, edit, why):
    world.create("Flash", components={"image": {"order": 2, "clickThrough": True}})
    check_reachable(world.scene, find_button(world.scene, "Start"))
    world.edit(**edit)
    with pytest.raises(PieError, match=why):
        check_reachable(world.scene, find_button(world.scene, "Start"))


def test_a_mod_is_given_the_buttons_handle_even_while_paused_and_sets_a_bar_by_its_value(start):
    game = start()
    game.call("mod_load", source=MOD)
    game.running.game.paused = True
    game.call("play_input", button="Start")
    game.call("play_step", world="copy-1")
    assert game.call("mod_list").mods[0].logs == ["Start New game false 100 5"]
    bar, button = (game.call("scene_object_inspect", target=name).components for name in ("Health", "Start"))
    assert (bar.bar.value, bar.bar.text, bar.text) == (70, "70 of 100", None)
    assert (button.button.text, button.button.background, button.button.disabled) == ("Again", "#ff0000", True)
