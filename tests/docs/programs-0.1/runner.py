import time

from pie_sdk import Runner

with Runner("my_game", "saves/pie") as runner:
    runner.set_config(provider="ollama", model="qwen3")

    @runner.add_tool
    def open_door(number: int):
        """Open one of the doors."""
        print(f"Door {number} opens.")

    runner.on_delta(lambda text: print(text, end="", flush=True))
    runner.send("Open the second door.")
    while runner.busy:  # The game's loop.
        runner.poll()
        time.sleep(1 / 60)
