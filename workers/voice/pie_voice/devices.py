"""The host's microphone and speakers.

Each is a child process: PortAudio blocks, lists the devices only when it loads, and falls silent at once if killed.
"""

import trio

from pie_contracts import ErrorCode, PieError, Stamp
from pie_contracts.bus.wire import OWNER
from pie_contracts.workers.voice import VoiceError
from pie_host_process.extras import require_extra
from pie_voice.processes.job_queue import JobQueue
from pie_voice.processes.jobs import Clip, RecordJob, Sound
from pie_voice.wav import Wav

_TIMEOUT_SECONDS = 60  # The system may be asking for permission.


class Microphone:
    """The host's microphone, which only the owner may use."""

    def __init__(self, nursery: trio.Nursery) -> None:
        self._child = JobQueue(nursery, "microphone", VoiceError.MICROPHONE_UNAVAILABLE, fragile=True)

    @staticmethod
    def check(stamp: Stamp) -> None:
        _check(stamp, 'microphone. Give "source": "stream", and send your own audio')

    async def open(self, max_seconds: float) -> None:
        await self._child.run(RecordJob(max_seconds=max_seconds), _TIMEOUT_SECONDS)

    async def close(self) -> Clip:
        return Clip.model_validate_json(await self._child.run(RecordJob(), _TIMEOUT_SECONDS, even_if_cancelled=True))

    def discard(self) -> None:
        self._child.submit(RecordJob())


class Speakers:
    """The host's speakers, which only the owner may use."""

    def __init__(self, nursery: trio.Nursery) -> None:
        self._child = JobQueue(nursery, "speakers", VoiceError.SPEAKERS_UNAVAILABLE, grace=0, fragile=True)

    @staticmethod
    def check(stamp: Stamp) -> None:
        _check(stamp, 'speakers. Give "output": "caller", and play the audio yourself')

    def warm_up(self) -> None:
        self._child.warm_up(Sound(wav=Wav(b"", 16_000).file()))

    async def play(self, wav: Wav) -> None:
        await self._child.run(Sound(wav=wav.file()), wav.seconds + _TIMEOUT_SECONDS)


def _check(stamp: Stamp, refusal: str) -> None:
    if stamp.role != OWNER:
        raise PieError(ErrorCode.FORBIDDEN, f"Only the owner may use the host's {refusal}.")
    require_extra(VoiceError.NOT_INSTALLED, "voice", "sounddevice")
