"""What the worker and its child processes say to each other."""

from pie_contracts import Model
from pie_contracts.workers.voice import Audio, Pcm


class Clip(Model):
    """Audio as it came: bare samples if there is `pcm`, and otherwise a file, in `data` or at `path`."""

    data: Audio = b""
    path: str | None = None
    pcm: Pcm | None = None
    max_seconds: float


class TranscribeJob(Model):
    """Transcribe a clip, into a `Transcription`. Without a clip it only loads what it will need."""

    whisper: str | None = None
    """A model's folder. Without one, the clip is checked and comes back as a WAV file."""
    clip: Clip | None = None
    language: str | None = None
    terms: str | None = None


class Transcription(Model):
    """What was heard: its `text`, or for a server to transcribe, its speech as a `wav`."""

    seconds: float
    text: str = ""
    wav: Audio = b""


class SynthesizeJob(Model):
    """Speak a text. Without text it only loads the voice. The result is a `Sound`."""

    voice: str
    text: str = ""


class Sound(Model):
    """A WAV file: what the synthesizer makes, and what the speakers play."""

    wav: Audio


class RecordJob(Model):
    """Open the microphone, or without `max_seconds` close it. The result of closing is a `Clip`."""

    max_seconds: float | None = None
