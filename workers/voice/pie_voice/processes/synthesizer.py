"""The child process that runs Piper. Piper is GPL, so nothing else may import it, or this module."""

from functools import lru_cache

from piper import PiperVoice

from pie_contracts import ErrorCode, PieError
from pie_host_process.jobs import serve
from pie_voice.processes.jobs import Sound, SynthesizeJob
from pie_voice.wav import Wav

_PAUSE_SECONDS = 0.15
"""Piper leaves none after a sentence."""


def _say(say: SynthesizeJob) -> Sound:
    voice = _voice(say.voice)
    rate = voice.config.sample_rate
    pause = bytes(2 * round(rate * _PAUSE_SECONDS))
    samples = b"".join(chunk.audio_int16_bytes + pause for chunk in voice.synthesize(say.text))
    return Sound(wav=Wav(samples, rate).file())


@lru_cache(maxsize=1)
def _voice(path: str) -> PiperVoice:
    try:
        return PiperVoice.load(path)
    except Exception as error:  # ONNX Runtime's have no narrower base.
        message = f"Piper cannot load {path}: {str(error).rstrip('.')}. Delete it and download it again."
        raise PieError(ErrorCode.MODEL_ERROR, message) from None


if __name__ == "__main__":
    serve(SynthesizeJob, _say)
