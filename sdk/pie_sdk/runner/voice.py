"""The background half of a conversation's listening and speaking. It calls as the owner, whose devices they are."""

from collections.abc import Callable
from functools import partial
from typing import Any

import trio

from pie_contracts import Progress
from pie_contracts.model import JsonObject
from pie_contracts.voice import Speech, Transcript
from pie_sdk.runner.backstage import Lane
from pie_sdk.runner.seat import Seat

_REPLIES = "voice_speak_replies"


class Voice:
    def __init__(self, seat: Seat, on_speech: Callable[[Speech], None]) -> None:
        self.listening = Lane(seat.crew.backstage, seat.report)
        self.speaking = Lane(seat.crew.backstage, seat.report)
        self._seat = seat
        self._line = seat.crew.line
        self._on_speech = on_speech
        self._recording: JsonObject | None = None
        self._transcribing: set[trio.CancelScope] = set()
        self._replies_to: str | None = None
        self._silenced = 0

    async def _once(self, name: str, arguments: JsonObject) -> Any:
        ask = partial(self._line.ask, name, arguments, on_progress=self._hear)
        return await self._line.attempt(ask, repeatable=False)

    def _hear(self, progress: Progress) -> None:
        if progress.data and (speech := Speech.model_validate(progress.data)).type != "ready":
            self._seat.crew.inbox.put(partial(self._on_speech, speech))

    async def begin(self, arguments: JsonObject) -> None:
        self._recording = {"recordingId": (await self._once("voice_begin", arguments))["recordingId"]}

    async def append(self, audio: bytes) -> None:
        """Without a recording, the game has been told why already."""
        if recording := self._recording:
            self._recording = None
            await self._once("voice_append", recording | {"audio": audio})
            self._recording = recording

    async def end(self, wording: JsonObject, deliver: Callable[[Transcript], None]) -> None:
        recording, self._recording = self._recording, None
        if recording:
            self._seat.crew.backstage.spawn(partial(self._transcribe, recording | wording, deliver), self._seat.report)

    async def _transcribe(self, arguments: JsonObject, deliver: Callable[[Transcript], None]) -> None:
        with trio.CancelScope() as scope:
            self._transcribing.add(scope)
            try:
                transcript = Transcript.model_validate(await self._once("voice_end", arguments))
            finally:
                self._transcribing.remove(scope)
            self._seat.crew.inbox.put(partial(deliver, transcript))

    async def cancel(self) -> None:
        for scope in self._transcribing:
            scope.cancel()
        recording, self._recording = self._recording, None
        if recording:
            await self._once("voice_cancel", recording)

    async def speak_replies(self, output: str | None) -> None:
        """With no `output`, they are not spoken."""
        if output != self._replies_to:
            self._replies_to = output
            self._seat.stand(_REPLIES, None)
        if output and self._seat.session_id:
            await self._seat.hold_call(_REPLIES, {"output": output}, self._hear)

    async def speak(self, text: str, output: str, silenced: int) -> None:
        """`silenced` is how often the game had asked for silence when it gave this text."""
        if silenced == self._silenced:
            await self._once("voice_speak", {"text": text, "output": output})

    async def stop(self, silenced: int) -> None:
        self._silenced = silenced
        await self._once("voice_stop", {})
