"""What a Runner costs a game's frame: `python benchmarks/runner.py`.

The game works for a part of each frame, polls, and sleeps until the next. A poll can be late because of the machine
alone, so the same loop also runs with nothing to poll.
"""

import gc
import multiprocessing
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path

import psutil

from measure import Row, report
from pie_contracts.agent.chat import Turn
from pie_host_project.discovery import choose_host
from pie_sdk import Runner
from pie_sdk.testing import ScriptedModel

FRAME = 1 / 60
WORK = FRAME / 4
TARGET = 1 / 8
KILLS = 3
REPLY = {"text": "All work and no play. " * 400, "chunk_size": 4, "delay": 0.002, "times": -1}


@dataclass
class Frames:
    polls: list[float] = field(default_factory=list)
    costs: list[float] = field(default_factory=list)
    """The CPU time of each poll, which a busy machine does not add to."""
    delays: list[float] = field(default_factory=list)
    """How much longer the game's own work took than its CPU time: it waited for the GIL, or for a core."""

    def play(self, poll: Callable[[], None], until: Callable[[], object]) -> None:
        while not until():
            start, enough = time.perf_counter(), time.thread_time() + WORK
            while (used := time.thread_time()) < enough:
                pass
            worked = time.perf_counter()
            poll()
            polled = time.perf_counter()
            self.costs.append(time.thread_time() - used)
            self.delays.append(worked - start - WORK)
            self.polls.append(polled - worked)
            time.sleep(max(0, start + FRAME - polled))


def _serve_model(pipe: Connection) -> None:
    with ScriptedModel([REPLY]) as model:
        pipe.send(model.base_url)
        pipe.recv()


@contextmanager
def model_url() -> Iterator[str]:
    """In a process of its own, since its threads would take the game's GIL."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_serve_model, args=(theirs,))
    process.start()
    try:
        yield ours.recv()
    finally:
        ours.send(None)
        process.join()


def _row(work: str, seconds: list[float], target: float | None = None) -> Row:
    return Row(f"{work}, ms", "a frame", [1000 * max(seconds), 1000 * FRAME], at_most=target)


def main() -> None:
    idle, starting, streaming, restarting = Frames(), Frames(), Frames(), Frames()
    gc.freeze()
    with tempfile.TemporaryDirectory(prefix="pie-") as scratch, model_url() as url:
        workspace, state = Path(scratch, "game"), Path(scratch, "state")
        idle.play(lambda: None, lambda: len(idle.polls) == 600)
        with Runner(workspace, state, workers=["llm"]) as runner:
            deltas: list[str] = []
            turns: list[Turn] = []
            runner.on_delta(deltas.append)
            runner.on_turn_finished(turns.append)
            runner.set_config(provider="custom", model="alpha", base_url=url)

            def begin_reply(frames: Frames) -> None:
                ended = len(turns) + runner.busy
                runner.send("Go on.")
                frames.play(runner.poll, lambda: len(turns) == ended)
                deltas.clear()
                frames.play(runner.poll, lambda: len(deltas) >= 10)

            runner.send("Begin.")  # An unknown model's first reply is not streamed, since it might be thinking.
            starting.play(runner.poll, lambda: turns)
            begin_reply(streaming)
            streaming.play(runner.poll, lambda: len(turns) == 2)
            assert turns[1].text == REPLY["text"]
            for _ in range(KILLS):
                begin_reply(restarting)
                psutil.Process(choose_host(workspace, home=state).pid).kill()
                restarting.play(runner.poll, lambda: not runner.busy)
            assert [turn.interrupted for turn in turns[2:]] == [True] * KILLS

    loops = {
        "with no Runner": idle,
        "while the host starts": starting,
        "while a reply streams": streaming,
        f"while the kernel is killed {KILLS} times": restarting,
    }
    rows = []
    for name, frames in loops.items():
        rows += [
            _row(f"Slowest poll {name}", frames.polls, None if frames is idle else TARGET),
            _row("... most CPU time in one poll", frames.costs),
            _row("... longest delay to the game's own work", frames.delays),
        ]
    report(rows)


if __name__ == "__main__":
    main()
