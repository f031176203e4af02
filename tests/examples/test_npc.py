"""The pygame example, played with key events on a screen that is only in memory."""

import importlib
import json
import time
from pathlib import Path

import pytest

from pie_sdk import Runner
from pie_sdk.testing import ScriptedModel
from rig import calls, offered

EXAMPLE = Path(__file__).parents[2] / "examples/npc"


class Player:
    def __init__(self, pygame, game):
        self._pygame, self._game = pygame, game
        self.screen = pygame.display.get_surface()

    def post(self, kind, **fields):
        self._pygame.event.post(self._pygame.Event(getattr(self._pygame, kind), fields))

    def press(self, key):
        for kind in "KEYDOWN", "KEYUP":
            self.post(kind, key=self._pygame.key.key_code(key))

    def say(self, text):
        self.post("TEXTINPUT", text=f"{text}x")
        self.press("backspace")
        self.press("return")

    def play_until(self, condition):
        clock, give_up = self._pygame.Clock(), time.monotonic() + 60
        while self._game.frame(self.screen, 0.25) and not condition():
            assert time.monotonic() < give_up, self._game.words
            clock.tick(30)

    def see_out_the_turn(self):
        self.play_until(lambda: not (self._game.mara.busy or self._game.yard.unseen))


@pytest.fixture
def pygame(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.syspath_prepend(EXAMPLE)
    pygame = importlib.import_module("pygame")
    pygame.display.init()
    pygame.font.init()
    pygame.display.set_mode(importlib.import_module("picture").SIZE)
    yield pygame
    pygame.quit()


@pytest.mark.heavy
def test_mara_is_talked_paid_and_rung_into_opening_the_gate(pygame, tmp_path):
    script = [
        calls("open_up", thing="gate"),
        calls("open_up", thing="chest"),
        {"text": "Here is my key.\0 Now convince me."},
        calls("open_up", thing="gate"),
        calls("hand_over", item="lantern"),
        {"text": "Mind the step."},
    ]
    with ScriptedModel(script) as model, Runner(tmp_path / "game", tmp_path / "home", workers=["llm"]) as runner:
        game = importlib.import_module("gatehouse").Game(runner)
        player, words = Player(pygame, game), game.words
        player.say("Hello?")
        player.see_out_the_turn()
        assert "no model" in words.error
        assert player.screen.get_at((30, 30)) == pygame.Color("#8f2d3b")

        runner.set_config(provider="openai", model="alpha", base_url=model.base_url, api_key="none")
        player.say("Open up!")
        player.see_out_the_turn()
        assert (words.error, words.said, words.reply) == ("", "Open up!", script[2]["text"])
        assert (game.picture.shown.place, game.picture.shown.held) == ("chest", ("key", "lantern"))
        assert "You are Mara" in model.requests[0]["messages"][0]["content"]
        assert offered(model.requests[0]) == {"walk_to", "open_up", "hand_over", "turn_away"}
        assert "locked" in model.requests[1]["messages"][-1]["content"]

        player.press("down")
        player.press("up")
        player.see_out_the_turn()
        assert "tossed a coin" in json.dumps(model.requests[3]["messages"])
        assert offered(model.requests[3]) == {"open_up", "turn_away"}
        assert (game.picture.shown.opened, game.picture.shown.coins) == ({"chest", "gate"}, 1)

        player.say("It is dark in there.")
        player.see_out_the_turn()
        assert (game.picture.shown.given, words.reply) == (("lantern",), "Mind the step.")
        assert "open_up" not in offered(model.requests[4])

        player.press("tab")
        player.play_until(lambda: words.error)
        assert "voice" in words.error
        player.post("QUIT")
        assert not game.frame(player.screen, 0)
