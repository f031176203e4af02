"""A game's loop around a Runner, for tests."""

import contextlib
import os
import time
from collections import defaultdict

import psutil

from pie_sdk import Runner
from pie_sdk.discovery import choose_host
from rig import processes_of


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


def kill_kernel(folder, runner):
    """Returns once the Runner knows, or has already found the next one."""
    welcome = runner._crew.line.welcome
    psutil.Process(choose_host(folder / "game", home=folder / "state").pid).kill()
    play_until(lambda: runner._crew.line.welcome is not welcome)
