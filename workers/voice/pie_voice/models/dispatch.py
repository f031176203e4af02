"""Words from audio and audio from words, by whichever model models.json names."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import trio

from pie_contracts import ErrorCode, PieError, Stamp
from pie_contracts.workers.voice import TranscriptOptions, VoiceError
from pie_voice.models.config import choose
from pie_voice.models.local import require_libraries
from pie_voice.processes.job_queue import JobQueue
from pie_voice.processes.jobs import Clip, Sound, SynthesizeJob, TranscribeJob, Transcription
from pie_voice.quota import AudioQuota
from pie_voice.wav import Wav

if TYPE_CHECKING:
    from pie_voice.models.remote import RemoteClient

_TIMEOUT_SECONDS = 120
_CHARACTERS_A_SECOND = 15
"""Speech is charged by its text and in advance, since a server bills a sentence that is then interrupted."""


class VoiceModels:
    """Sends each transcription or sentence to a local model's process, or to a server."""

    def __init__(self, nursery: trio.Nursery, quota: AudioQuota) -> None:
        self._quota = quota
        self._listener = JobQueue(nursery, "listener", ErrorCode.MODEL_ERROR)
        self._piper = JobQueue(nursery, "synthesizer", ErrorCode.MODEL_ERROR)
        self._loading = trio.Lock()
        self._loaded: RemoteClient | None = None

    async def aclose(self) -> None:
        if self._loaded:
            await self._loaded.aclose()

    def ready_to_hear(self, stamp: Stamp) -> None:
        """Fail if nothing could be recognised, and load the model while the person speaks."""
        self._quota.check(stamp)
        require_libraries("transcription")
        model = choose("transcription")
        self._listener.warm_up(TranscribeJob(whisper=str(model) if isinstance(model, Path) else None))

    def ready_to_speak(self) -> None:
        """Fail if nothing could be spoken, and load the voice meanwhile."""
        if isinstance(model := choose("speech"), Path):
            self._piper.warm_up(SynthesizeJob(voice=str(model)))

    async def hear(self, clip: Clip, options: TranscriptOptions, stamp: Stamp) -> Transcription:
        require_libraries("transcription")
        model = choose("transcription")
        job = TranscribeJob(
            whisper=str(model) if isinstance(model, Path) else None,
            clip=clip,
            language=None if options.language == "auto" else re.split("[-_]", options.language)[0].lower(),
            terms=", ".join(options.preserve_terms) or None,
        )
        result = await self._listener.run(job, _TIMEOUT_SECONDS + 2 * clip.max_seconds)
        heard = Transcription.model_validate_json(result)
        self._quota.charge(stamp, heard.seconds)
        text = heard.text
        if not isinstance(model, Path):
            text = await (await self._endpoints()).transcribe(model, heard.wav, job.language, job.terms)
        if not any(character.isalnum() for character in text):
            raise PieError(VoiceError.SILENT_AUDIO, "No words could be made out. Say it again.")
        return Transcription(seconds=heard.seconds, text=text.strip())

    async def speak(self, text: str, stamp: Stamp) -> Wav:
        self._quota.check(stamp)
        self._quota.charge(stamp, len(text) / _CHARACTERS_A_SECOND)
        model = choose("speech")
        if not isinstance(model, Path):
            return await (await self._endpoints()).speak(model, text)
        sound = await self._piper.run(SynthesizeJob(voice=str(model), text=text), _TIMEOUT_SECONDS)
        return Wav.parse(Sound.model_validate_json(sound).wav)

    async def _endpoints(self) -> "RemoteClient":
        async with self._loading:
            self._loaded = self._loaded or await trio.to_thread.run_sync(_load_endpoints)
        return self._loaded


def _load_endpoints() -> "RemoteClient":
    from pie_voice.models.remote import RemoteClient

    return RemoteClient()
