"""The time from the end of speech to the first spoken word, by stage, in a real host.

    python benchmarks/voice.py [--rounds N]

Piper speaks the prompt. The chat model is scripted and answers at once, so a real one's time to polish and to write its
first sentence comes on top. The peer is faster-whisper and Piper called directly, with greedy decoding too.
The two models are downloaded into `~/.pie`, or `$PIE_HOME`, if they are not there.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import psutil
import trio
from faster_whisper import WhisperModel

from measure import Row, report
from pie_contracts import Progress
from pie_contracts.workers.voice import Speech
from pie_host_process.tasks import background
from pie_host_project.home import pie_home
from pie_sdk.testing import Host, ScriptedModel, run_host
from pie_voice.processes.decoding import decode
from pie_voice.processes.jobs import Clip

PROMPT = "Please create a yellow box in the middle of the room."
FIRST_SENTENCE = "The box is in place."
STAGES = ("Recognition", "Polishing, and the start of the turn", "The reply's first sentence, as audio")


async def spoken(host: Host, text: str) -> bytes:
    heard: list[Progress] = []
    await host.call("voice_speak", {"text": text}, on_progress=heard.append)
    return Speech.model_validate(heard[0].data).audio or b""


async def exchange(host: Host, prompt: bytes, replies: trio.MemoryReceiveChannel[tuple[str, float]]) -> list[float]:
    """The milliseconds of each stage."""
    await host.call("voice_begin", {"source": "stream"})
    await host.call("voice_append", {"audio": prompt})
    marks = [time.perf_counter()]
    await host.call("voice_end", {"send": True}, on_progress=lambda _: marks.append(time.perf_counter()))
    marks.append(time.perf_counter())
    async for kind, moment in replies:
        if kind == "sentence" and len(marks) == len(STAGES):
            marks.append(moment)
        elif kind == "end":
            break
    return [(later - earlier) * 1000 for earlier, later in pairwise(marks)]


class Libraries:
    """What the same work takes with no host. Piper is GPL, so it is timed by a program of its own."""

    _PIPER = """
import sys, time, piper
voice = piper.PiperVoice.load(sys.argv[1])
for line in sys.stdin:
    start = time.perf_counter()
    list(voice.synthesize(line))
    print(time.perf_counter() - start, flush=True)
"""

    def __init__(self, whisper: WhisperModel, piper: subprocess.Popen[str]) -> None:
        self._whisper = whisper
        self._piper = piper

    @classmethod
    @contextmanager
    def loaded(cls, models: Path) -> Iterator["Libraries"]:
        threads = min(psutil.cpu_count(logical=False) or 1, 4)
        whisper = WhisperModel(str(models / "whisper-base"), device="cpu", compute_type="int8", cpu_threads=threads)
        command = [sys.executable, "-P", "-c", cls._PIPER, str(models / "piper-ljspeech/voice.onnx")]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as piper:
            yield cls(whisper, piper)

    def exchange(self, prompt: bytes) -> tuple[float, float]:
        assert self._piper.stdin and self._piper.stdout
        samples, start = decode(Clip(data=prompt, max_seconds=20)), time.perf_counter()
        segments, _ = self._whisper.transcribe(
            samples, beam_size=1, temperature=0, without_timestamps=True, vad_filter=True
        )
        list(segments)
        hearing = time.perf_counter() - start
        print(FIRST_SENTENCE, file=self._piper.stdin, flush=True)
        return hearing * 1000, float(self._piper.stdout.readline()) * 1000


async def main(rounds: int, home: Path) -> None:
    models = pie_home() / "models"
    async with run_host(workers=["voice"], home=pie_home()) as host:
        for name in "whisper-base", "piper-ljspeech":
            await host.call("voice_model_download", {"model": f"local/{name}"})
            shutil.copytree(models / name, home / "models" / name)
    script = [{"text": PROMPT}, {"text": f"{FIRST_SENTENCE} Is there anything else?"}] * (rounds + 1)
    heard, replies = trio.open_memory_channel[tuple[str, float]](100)

    def hear(progress: Progress) -> None:
        heard.send_nowait((Speech.model_validate(progress.data).type, time.perf_counter()))

    with ScriptedModel(script) as model, Libraries.loaded(models) as libraries:
        async with run_host(workers=["voice", "llm"], model=model, home=home) as host, background() as nursery:
            prompt = await spoken(host, PROMPT)
            nursery.start_soon(lambda: host.call("voice_speak_replies", on_progress=hear))
            await replies.receive()
            figures = []
            for _ in range(rounds + 1):
                stages = await exchange(host, prompt, replies)
                hearing, speaking = await trio.to_thread.run_sync(libraries.exchange, prompt)
                figures.append([*stages, sum(stages), hearing, speaking, hearing + speaking])
    recognition, between, reply, whole, hearing, speaking, both = map(statistics.median, zip(*figures[1:], strict=True))
    report(
        [
            Row(f"{STAGES[0]}, ms", "faster-whisper", (recognition, hearing)),
            Row(f"{STAGES[2]}, ms", "Piper", (reply, speaking)),
            Row("From the end of speech to the first spoken word, ms", "both", (whole, both)),
        ]
    )
    print(f"\n{STAGES[1]}: {between:.0f} ms. The first exchange, with Whisper still loading: {figures[0][3]:,.0f} ms.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    with tempfile.TemporaryDirectory() as scratch:
        trio.run(main, parser.parse_args().rounds, Path(scratch))
