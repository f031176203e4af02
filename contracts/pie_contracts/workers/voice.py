"""Speech to text, and text to speech.

Push-to-talk is `voice_begin`, any number of `voice_append` if the client has the microphone, then `voice_end` or
`voice_cancel`. Replies are heard by keeping one call of `voice_speak_replies` open.
"""

import base64
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, WithJsonSchema

from pie_contracts.agent.chat import InSession
from pie_contracts.model import Arguments, Model
from pie_contracts.workers.llm import Download

RECORDING_TIMED_OUT = "recording_timed_out"
"""The type of the event for a recording that nobody ended. Its data has `recordingId`, `code` and `message`."""

Audio = Annotated[
    bytes,
    BeforeValidator(lambda data: base64.b64decode(data, validate=True) if isinstance(data, str) else data),
    WithJsonSchema({"type": "string", "contentEncoding": "base64"}),
]
Mode = Literal["raw", "clean", "structure", "compose"]
ContextHint = Literal["chat", "email", "support", "note", "task", "code", "social"]
Tone = Literal["neutral", "casual", "formal", "polite", "concise"]
LocalVoiceModel = Literal[
    "local/whisper-tiny",
    "local/whisper-base",
    "local/whisper-small",
    "local/piper-ljspeech",
    "local/piper-john",
    "local/piper-cori",
]

_Term = Annotated[str, Field(pattern=r"\S", max_length=80)]


class VoiceError(StrEnum):
    """The voice worker's own error codes."""

    NOT_INSTALLED = "NOT_INSTALLED"
    MISSING_AUDIO_SOURCE = "MISSING_AUDIO_SOURCE"
    MICROPHONE_UNAVAILABLE = "MICROPHONE_UNAVAILABLE"
    MICROPHONE_PERMISSION_DENIED = "MICROPHONE_PERMISSION_DENIED"
    SPEAKERS_UNAVAILABLE = "SPEAKERS_UNAVAILABLE"
    RECORDING_ALREADY_ACTIVE = "RECORDING_ALREADY_ACTIVE"
    RECORDING_TOO_SHORT = "RECORDING_TOO_SHORT"
    RECORDING_TOO_LONG = "RECORDING_TOO_LONG"
    RECORDING_TIMED_OUT = "RECORDING_TIMED_OUT"
    SILENT_AUDIO = "SILENT_AUDIO"
    INVALID_AUDIO = "INVALID_AUDIO"
    UPLOAD_FAILED = "UPLOAD_FAILED"
    INVALID_RESPONSE = "INVALID_RESPONSE"


class Pcm(Arguments):
    """Bare little-endian samples, with the channels interleaved."""

    sample_rate: int = Field(default=16_000, ge=8000, le=192_000, description="In hertz.")
    channels: int = Field(default=1, ge=1, le=2, description="1 or 2.")
    encoding: Literal["s16", "f32"] = Field(default="s16", description="16-bit integers, or 32-bit floats.")


class BeginRecording(Arguments):
    """`voice_begin`. A principal has one recording at a time. It silences what is being spoken to that principal."""

    source: Literal["microphone", "stream"] = Field(
        default="microphone", description="The host's microphone, or audio that you send with voice_append."
    )
    pcm: Pcm | None = Field(
        default=None, description="For a stream of bare samples. Without it, the pieces make up a file such as WebM."
    )
    max_seconds: float = Field(default=20, ge=1, le=120, description="A recording not ended by then is thrown away.")


class Recording(Model):
    """The result of `voice_begin`."""

    recording_id: str


class InRecording(Arguments):
    """`voice_cancel`, whose result is a `Stopped`."""

    recording_id: str | None = Field(default=None, description="Without it, your latest recording.")


class AppendAudio(InRecording):
    """`voice_append`."""

    audio: Audio = Field(description="The next piece. In JSON it is base64.")
    index: int | None = Field(
        default=None, ge=0, description="Its number, from 0. Numbered pieces may come in any order, or twice."
    )


class TranscriptOptions(Arguments):
    """How speech is to be understood and polished."""

    language: str = Field(
        default="auto", pattern=r"^(auto|[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8})*)$", description="Spoken, such as `en`."
    )
    mode: Mode = Field(default="structure", description="How much a model rewrites. With `raw`, none is asked.")
    context_hint: ContextHint = Field(default="task", description="What the words are for.")
    tone: Tone = Field(default="concise", description="How the polished text should sound.")
    target_language: str | None = Field(
        default=None, pattern=r"^[\w ()-]{2,40}$", description="A language to translate into, such as `French`."
    )
    preserve_terms: list[_Term] = Field(default=[], max_length=50, description="Names to keep exactly as spelled.")


class EndRecording(InSession, TranscriptOptions, InRecording):
    """`voice_end`, whose result is a `Transcript`. If only the sending fails, the error's details hold it."""

    send: bool = Field(default=False, description="Send the polished text to the session as a turn.")
    client_turn_id: str | None = Field(default=None, min_length=1, max_length=128, description="As for chat_send.")


class TranscribeFile(TranscriptOptions):
    """`voice_transcribe`."""

    path: str = Field(min_length=1, description="An audio file in the project.")


class Transcript(Model):
    """The words of a recording or a file, as heard and as polished."""

    raw_text: str
    polished_text: str = Field(description="The raw text again if it was not polished.")
    warning: str | None = Field(default=None, description="Why it could not be polished.")
    seconds: float = Field(description="The length of the audio.")
    session_id: str | None = Field(default=None, description="With `clientTurnId`, the turn that `send` began.")
    client_turn_id: str | None = None


class _Aloud(Arguments):
    output: Literal["caller", "speakers"] = Field(
        default="caller", description="Whether the audio comes to you as progress, or plays on the host's speakers."
    )


class SpeakText(_Aloud):
    """`voice_speak`. Its progress data is a `Speech`, and its result a `Stopped`."""

    text: str = Field(pattern=r"\S", max_length=20_000, description="Plain text or Markdown.")


class SpeakReplies(_Aloud, InSession):
    """`voice_speak_replies`. Its progress data is a `Speech`. It goes on until it is cancelled."""


class Speech(Model):
    """One event of what is being spoken, sent as progress."""

    type: Literal["ready", "sentence", "end", "interrupted"] = Field(
        description="`ready`: replies that begin from now on are spoken. `sentence`: play it after those before it. "
        "`end`: the turn has no more. `interrupted`: stop playing, and drop what is waiting."
    )
    client_turn_id: str | None = None
    text: str | None = None
    audio: Audio | None = Field(default=None, description="A whole 16-bit WAV file, if the output is `caller`.")


class StopSpeaking(Arguments):
    """`voice_stop`, whose result is a `Stopped`. The rest of a running turn is not spoken, but the next turn is."""

    session_id: str | None = Field(default=None, description="Without it, all that is being spoken to you.")


class Stopped(Model):
    """The result of a call that speaks, or that stops speech or a recording."""

    stopped: bool = Field(description="Whether anything was cut short.")


class NameVoiceModel(Arguments):
    """`voice_model_get` and `voice_model_download`, whose result is a `VoiceModel`."""

    model: LocalVoiceModel = Field(description="One of the models that run on this machine.")


class VoiceModel(Model):
    """A voice model that runs on this machine."""

    reference: str
    name: str
    download: Download | None = Field(default=None, description="Present until it has been downloaded.")
