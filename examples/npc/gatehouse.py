"""Talk Mara, the gatekeeper, into letting you through. This file has the loop, and every use of the Runner."""

import argparse
from pathlib import Path

import pygame
from picture import SIZE, Picture, Words
from yard import Yard

from pie_contracts import ErrorCode, LegalAction, PieError, TimelineItem, Transcript
from pie_sdk import Runner

PERSONA = """\
You are Mara, who keeps the town's gate at dusk. You are dry, tired and kind at heart. A traveller wants to pass.
The gate's key is in your chest. Open the gate for a good reason or for two coins, and lend your lantern to someone
you like. Act with your tools, and speak in one or two short sentences, with no stage directions."""
NO_MODEL = "Mara has no model to think with. Set one up with `piehost model`, or start the game with --model."


class Game:
    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self.yard = yard = Yard()
        self.words = Words()
        self.picture = Picture(yard)
        self.mara = runner.character("mara", PERSONA, [yard.walk_to, yard.open_up, yard.hand_over, yard.turn_away])
        self.mara.on_item(self.show)
        self.mara.on_delta(self.hear)
        self.mara.on_tool_end(self.withdraw_spent_tools)
        self.mara.on_transcript(self.show_transcript)
        runner.on_error(self.show_error)  # Mara's errors come here too.

    def frame(self, screen: pygame.Surface, seconds: float) -> bool:
        """False when the player quits."""
        for event in pygame.event.get():
            if event.type == pygame.QUIT:
                return False
            self.handle(event)
        self.runner.poll()  # Callbacks and tools run here, on the game's thread.
        self.words.waiting = self.mara.busy
        self.picture.draw(screen, self.words, seconds)
        return True

    def handle(self, event: pygame.Event) -> None:
        words = self.words
        match event.type, getattr(event, "key", None):
            case pygame.TEXTINPUT, _:
                words.typed += event.text
            case pygame.KEYDOWN, pygame.K_BACKSPACE:
                words.typed = words.typed[:-1]
            case pygame.KEYDOWN, pygame.K_RETURN | pygame.K_KP_ENTER if words.typed.strip():
                self.interrupt()
                self.mara.send(words.typed)
                words.said, words.typed = words.typed, ""
            case pygame.KEYDOWN, pygame.K_TAB:
                self.interrupt()
                self.mara.begin_recording()
                words.listening = True
            case pygame.KEYUP, pygame.K_TAB if words.listening:
                self.mara.end_recording()  # What was heard starts a turn.
                words.listening = False
            case pygame.KEYDOWN, pygame.K_DOWN:
                self.yard.toss_coin()
                self.mara.add_context(f"The traveller tossed a coin into your bowl. It holds {self.yard.now.coins}.")
            case pygame.KEYDOWN, pygame.K_UP:
                self.ring()

    def interrupt(self) -> None:
        if self.mara.busy:
            self.mara.abort()
        self.words.said = self.words.reply = self.words.deed = self.words.error = ""

    def ring(self) -> None:
        """A forced choice: Mara does exactly one of the things that are legal now, whatever the model."""
        legal = [LegalAction(tool="turn_away")]
        if things := self.yard.can_open():
            legal.append(LegalAction(tool="open_up", values={"thing": things}))
        self.interrupt()
        self.words.said = "*rings the bell*"
        self.picture.ring()
        self.mara.send("The traveller rings the bell, and wants your decision now.", choose=legal)

    def withdraw_spent_tools(self, _call: TimelineItem) -> None:
        """Tools can come and go while the game runs."""
        if not self.yard.can_open():
            self.mara.remove_tool(self.yard.open_up)

    def show(self, item: TimelineItem) -> None:
        if item.kind == "assistant" and item.status != "aborted":
            self.words.reply = item.text
        elif item.kind == "tool" and item.status == "succeeded":
            self.words.deed = f"{item.tool_name} {item.args_json}"

    def hear(self, delta: str) -> None:
        self.words.reply += delta

    def show_transcript(self, transcript: Transcript) -> None:
        self.words.said = transcript.polished_text

    def show_error(self, error: PieError) -> None:
        of_a_turn = "clientTurnId" in error.details  # Otherwise the missing model is the one that listens.
        no_model = of_a_turn and error.code in (ErrorCode.MODEL_NOT_CONFIGURED, ErrorCode.MODEL_NOT_DOWNLOADED)
        self.words.error = NO_MODEL if no_model else error.message
        self.words.listening = False


def main() -> None:
    parser = argparse.ArgumentParser(description="Talk Mara, the gatekeeper, into letting you through.")
    parser.add_argument("--model", metavar="PROFILE/ID", help="instead of the default in models.json")
    parser.add_argument("--speak", action="store_true", help="have Mara's replies spoken")
    options = parser.parse_args()
    pygame.display.init()
    pygame.font.init()
    pygame.display.set_caption("The gatehouse")
    screen, clock = pygame.display.set_mode(SIZE), pygame.Clock()
    with Runner(Path(__file__).parent, workers=["llm", "voice"]) as runner:
        if options.model:
            runner.set_config(model=options.model)
        game = Game(runner)
        game.mara.speak_replies(options.speak)
        while game.frame(screen, clock.tick(60) / 1000):
            pygame.display.flip()


if __name__ == "__main__":
    main()
