"""Words from audio and audio from words, by whichever model models.json names."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import trio

from pie_contracts import ErrorCode, PieError, Stamp
from pie_contracts.workers.voice import VoiceError, Wording
from pie_voice.airtime import Airtime
from pie_voice.choice import choose
from pie_voice.orders import Clip, Heard, Listen, Say, Sound
from pie_voice.resident import Resident
from pie_voice.shelf import require_libraries
from pie_voice.wav import Wav

if TYPE_CHECKING:
    from pie_voice.endpoints import Endpoints

_SLOWEST_SECONDS = 120
_CHARACTERS_A_SECOND = 15
"""Speech is charged by its text and in advance, since a server bills a sentence that is then interrupted."""


class Engines:
    def __init__(self, nursery: trio.Nursery, airtime: Airtime) -> None:
        self._airtime = airtime
        self._listener = Resident(nursery, "listener", ErrorCode.MODEL_ERROR)
        self._piper = Resident(nursery, "synthesizer", ErrorCode.MODEL_ERROR)
        self._loading = trio.Lock()
        self._loaded: Endpoints | None = None

    async def aclose(self) -> None:
        if self._loaded:
            await self._loaded.aclose()

    def ready_to_hear(self, stamp: Stamp) -> None:
        """Fail if nothing could be recognised, and load the model while the person speaks."""
        self._airtime.check(stamp)
        require_libraries("transcription")
        model = choose("transcription")
        self._listener.warm_up(Listen(whisper=str(model) if isinstance(model, Path) else None))

    def ready_to_speak(self) -> None:
        """Fail if nothing could be spoken, and load the voice meanwhile."""
        if isinstance(model := choose("speech"), Path):
            self._piper.warm_up(Say(voice=str(model)))

    async def hear(self, clip: Clip, wording: Wording, stamp: Stamp) -> Heard:
        require_libraries("transcription")
        model = choose("transcription")
        listen = Listen(
            whisper=str(model) if isinstance(model, Path) else None,
            clip=clip,
            language=None if wording.language == "auto" else re.split("[-_]", wording.language)[0].lower(),
            terms=", ".join(wording.preserve_terms) or None,
        )
        heard = Heard.model_validate_json(await self._listener.ask(listen, _SLOWEST_SECONDS + 2 * clip.max_seconds))
        self._airtime.charge(stamp, heard.seconds)
        text = heard.text
        if not isinstance(model, Path):
            text = await (await self._endpoints()).transcribe(model, heard.wav, listen.language, listen.terms)
        if not any(character.isalnum() for character in text):
            raise PieError(VoiceError.SILENT_AUDIO, "No words could be made out. Say it again.")
        return Heard(seconds=heard.seconds, text=text.strip())

    async def speak(self, text: str, stamp: Stamp) -> Wav:
        self._airtime.check(stamp)
        self._airtime.charge(stamp, len(text) / _CHARACTERS_A_SECOND)
        model = choose("speech")
        if not isinstance(model, Path):
            return await (await self._endpoints()).speak(model, text)
        sound = await self._piper.ask(Say(voice=str(model), text=text), _SLOWEST_SECONDS)
        return Wav.parse(Sound.model_validate_json(sound).wav)

    async def _endpoints(self) -> "Endpoints":
        async with self._loading:
            self._loaded = self._loaded or await trio.to_thread.run_sync(_load_endpoints)
        return self._loaded


def _load_endpoints() -> "Endpoints":
    from pie_voice.endpoints import Endpoints

    return Endpoints()
