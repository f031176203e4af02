"""The child process that decodes audio, makes sure that it holds speech, and runs Whisper."""

from functools import lru_cache

import numpy as np
import psutil
from faster_whisper import WhisperModel, vad

from pie_contracts import ErrorCode, PieError
from pie_contracts.workers.voice import VoiceError
from pie_host_process.jobs import serve
from pie_voice.processes.decoding import RATE, Samples, decode
from pie_voice.processes.jobs import TranscribeJob, Transcription
from pie_voice.wav import Wav

_MIN_SECONDS = 0.4
_MIN_RMS = 0.01
_WINDOW = RATE // 10


def _listen(job: TranscribeJob) -> Transcription | None:
    if not job.clip:
        vad.get_vad_model()
        if job.whisper:
            _whisper(job.whisper)
        return None
    samples = decode(job.clip)
    speech = _speech_in(samples)
    heard = Transcription(seconds=round(len(samples) / RATE, 2))
    if job.whisper:
        heard.text = _recognise(_whisper(job.whisper), speech, job)
    else:
        heard.wav = Wav((speech * 32768).astype("<i2").tobytes(), RATE).file()
    return heard


def _speech_in(samples: Samples) -> Samples:
    """Without its long pauses. A recogniser invents sentences for silence and noise, so none ever reaches one."""
    if (seconds := len(samples) / RATE) < _MIN_SECONDS:
        message = f"The audio lasts {seconds:.2f} seconds, and {_MIN_SECONDS} is the least. Speak for longer."
        raise PieError(VoiceError.RECORDING_TOO_SHORT, message)
    windows = samples[: len(samples) // _WINDOW * _WINDOW].reshape(-1, _WINDOW)
    if windows.std(axis=1).max() < _MIN_RMS:  # The loudest moment, so that pauses do not drown a quiet voice.
        raise PieError(VoiceError.SILENT_AUDIO, "The audio is silent. Speak up, and check that nothing is muted.")
    if not (spans := vad.get_speech_timestamps(samples, vad.VadOptions(min_speech_duration_ms=100))):
        raise PieError(VoiceError.SILENT_AUDIO, "There is sound, but no speech in it. Say it again.")
    return np.concatenate([samples[span["start"] : span["end"]] for span in spans])


@lru_cache(maxsize=1)
def _whisper(folder: str) -> WhisperModel:
    threads = min(psutil.cpu_count(logical=False) or 1, 4)
    try:
        return WhisperModel(folder, device="cpu", compute_type="int8", cpu_threads=threads)
    except Exception as error:  # The tokenizer raises a bare one.
        message = f"Whisper cannot load {folder}: {str(error).rstrip('.')}. Delete it and download it again."
        raise PieError(ErrorCode.MODEL_ERROR, message) from None


def _recognise(model: WhisperModel, speech: Samples, job: TranscribeJob) -> str:
    if job.language and job.language not in model.supported_languages:
        message = f'This model does not know the language "{job.language}". Give a code such as "en", or "auto".'
        raise PieError(ErrorCode.INVALID_ARGUMENTS, message)
    segments, _ = model.transcribe(
        speech,
        # Given no language it encodes the audio twice. `multilingual` finds the language in the one pass.
        language=job.language or "en",
        multilingual=not job.language and model.model.is_multilingual,
        hotwords=job.terms,
        beam_size=1,
        temperature=0,
        condition_on_previous_text=False,
        without_timestamps=len(speech) <= 30 * RATE,  # They are how it avoids cutting a word between two windows.
    )
    return "".join(segment.text for segment in segments)


if __name__ == "__main__":
    serve(TranscribeJob, _listen)
