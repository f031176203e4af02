"""A game's loop around a Runner, for tests."""

import contextlib
import math
import os
import struct
import time
from collections import defaultdict

import psutil
import trio

from pie_host_project.discovery import choose_host
from pie_sdk import Client, Runner
from pie_sdk.testing import ScriptedModel
from rig import processes_of

_FOR_PLAYERS = '''from pie_sdk import tool


@tool(for_players=True)
def roll():
    """Roll a die."""
'''


def vowels():
    """Enough like a voice to get past the check for speech: a buzz that falls in pitch, through moving formants."""
    sound, phase, memory = [], 0, [[0, 0], [0, 0], [0, 0]]
    for step in range(24_000):
        time = step / 16_000
        phase += (150 - 30 * time) / 16_000
        glide = math.sin(9 * time)
        sample = (phase % 1 - 0.5) * math.sin(4 * math.pi * time) ** 2
        for hertz, past in zip((550 + 200 * glide, 1500 - 500 * glide, 2600), memory, strict=True):
            sample += 1.96 * math.cos(2 * math.pi * hertz / 16_000) * past[0] - 0.96 * past[1]
            past[:] = sample, past[0]
        sound.append(sample)
    loudest = max(map(abs, sound))
    return b"".join(struct.pack("<h", round(16_000 * sample / loudest)) for sample in sound)


def ask_host(folder, name, arguments=None):
    async def ask():
        async with Client.connect(folder / "game", home=folder / "state") as client:
            return await client.call(name, arguments)

    return trio.run(ask)


def record(conversation, *, but=("attention", "speech")):
    """What each callback was given, by its name without `on_`."""
    heard = defaultdict(list)
    for name, signal in vars(conversation).items():
        if name.startswith("on_") and name[3:] not in but:
            signal(heard[name[3:]].append)
    return heard


def play_until(condition, *runners):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never happened."
        for runner in runners:
            runner.poll()
        time.sleep(0.002)
    return value


def finish(heard, turn_id, *runners):
    return play_until(lambda: [t for t in heard["turn_finished"] if t.client_turn_id == turn_id], *runners)[0]


@contextlib.contextmanager
def game(folder, model, *, workers=("llm",), **options):
    """A Runner that starts its own host, which must leave no process behind."""
    with Runner(folder / "game", folder / "state", workers=workers, **options) as runner:
        runner.set_config(provider="custom", model="alpha", base_url=model.base_url, api_key="not-a-key")
        yield runner
    assert [each for each in processes_of(folder / "state") if each.pid != os.getpid()] == []


@contextlib.contextmanager
def shared_host(folder):
    """One host, which the Runners of several tests find. Its players have `ask_user_multi` and the project's `roll`."""
    (tools := folder / "game" / "pie" / "tools").mkdir(parents=True)
    (folder / "game" / "pie.toml").write_text('[roles.player]\ntools = ["ask_user_multi"]\nturns_per_minute = 1000\n')
    (tools / "dice.py").write_text(_FOR_PLAYERS)
    with ScriptedModel() as model, game(folder, model, workers=["llm", "files", "voice", "tools"]) as keeper:
        keeper.new_session()  # It is made once the host has been told its model.
        play_until(lambda: keeper.session_id, keeper)
        ask_host(folder, "project_trust", {"trusted": True})
        yield folder, model


def kill_kernel(folder, runner):
    """Returns once the Runner knows, or has already found the next one."""
    welcome = runner._shared.connection.welcome
    psutil.Process(choose_host(folder / "game", home=folder / "state").pid).kill()
    play_until(lambda: runner._shared.connection.welcome is not welcome)
