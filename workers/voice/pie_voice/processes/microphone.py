"""The child process that records. The device is open only during a recording."""

import os
import re
import sys
from pathlib import Path

from pie_contracts import PieError
from pie_contracts.workers.voice import Pcm, VoiceError
from pie_host_process.jobs import serve
from pie_voice.processes import portaudio
from pie_voice.processes.jobs import Clip, RecordJob

_DENIED = re.compile(r"denied|not permitted|-2147024891", re.IGNORECASE)  # The number is Windows' E_ACCESSDENIED.
_ALSA_DEVICES = Path("/dev/snd")


class _InputStream:
    def __init__(self, max_seconds: float) -> None:
        sounddevice = portaudio.load(VoiceError.MICROPHONE_UNAVAILABLE)
        self._max_seconds = max_seconds
        self._samples = bytearray()
        self._full = False

        def keep(data: bytes, *_: object) -> None:
            self._samples += data
            if len(self._samples) >= self._most_bytes:
                self._full = True
                raise sounddevice.CallbackStop

        try:
            self._rate = min(round(sounddevice.query_devices(kind="input")["default_samplerate"]), 192_000)
            self._most_bytes = 2 * int(self._rate * (max_seconds - 0.01))
            self._stream = sounddevice.RawInputStream(self._rate, channels=1, dtype="int16", callback=keep)
            self._stream.start()
        except (sounddevice.PortAudioError, ValueError) as error:
            raise failure_to_open(str(error)) from None

    def end(self) -> Clip:
        was_lost = not (self._stream.active or self._full)
        self._stream.stop()
        self._stream.close()
        if was_lost:
            message = "The microphone stopped during the recording. Check that it is plugged in."
            raise PieError(VoiceError.MICROPHONE_UNAVAILABLE, message)
        samples = bytes(self._samples[: self._most_bytes])
        if is_withheld(samples, self._rate, sys.platform):
            raise _denied()
        return Clip(data=samples, pcm=Pcm(sample_rate=self._rate), max_seconds=self._max_seconds)


def failure_to_open(cause: str) -> PieError:
    # ALSA does not list a device that this user may not open.
    nodes = list(_ALSA_DEVICES.glob("pcmC*c"))
    if _DENIED.search(cause) or (nodes and not any(os.access(node, os.R_OK | os.W_OK) for node in nodes)):
        return _denied()
    message = f"No microphone can be opened ({cause}). Plug one in, or choose one in the system's sound settings."
    return PieError(VoiceError.MICROPHONE_UNAVAILABLE, message)


def is_withheld(samples: bytes, rate: int, platform: str) -> bool:
    """macOS refuses permission by giving zeros, which no real microphone gives for half a second."""
    return platform == "darwin" and len(samples) >= rate and not any(samples)


def _denied() -> PieError:
    advice = "Allow it in the system's privacy settings for the program that started the host"
    message = f"The system refuses the use of the microphone. {advice}, or on Linux join the group `audio`."
    return PieError(VoiceError.MICROPHONE_PERMISSION_DENIED, message)


class _Recorder:
    _open: _InputStream | None = None

    def handle(self, job: RecordJob) -> Clip | None:
        stream, self._open = self._open, None
        clip = stream.end() if stream else None
        if job.max_seconds:
            self._open = _InputStream(job.max_seconds)
            return None
        if not clip:
            raise PieError(VoiceError.MICROPHONE_UNAVAILABLE, "The microphone was lost. Record it again.")
        return clip


if __name__ == "__main__":
    serve(RecordJob, _Recorder().handle)
