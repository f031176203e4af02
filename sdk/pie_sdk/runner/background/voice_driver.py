"""The background half of a conversation's listening and speaking."""

import contextlib
from collections.abc import Callable
from functools import partial

import trio

from pie_contracts import JsonObject, PieError, Progress
from pie_contracts.workers.voice import Speech, Transcript, VoiceError
from pie_sdk.runner.background.session_driver import SessionDriver
from pie_sdk.runner.background.thread import SerialQueue

_REPLIES = "voice_speak_replies"
_RETRY_SECONDS = 0.01


class VoiceDriver:
    """Makes a conversation's voice calls. It calls as the owner, since the devices are the owner's."""

    def __init__(self, driver: SessionDriver, on_speech: Callable[[Speech], None]) -> None:
        self.listening = SerialQueue(driver.shared.thread, driver.report)
        self.speaking = SerialQueue(driver.shared.thread, driver.report)
        self._driver = driver
        self._shared = driver.shared
        self._once = partial(driver.shared.connection.call, repeatable=False)
        self._on_speech = on_speech
        self._recording = ""
        """The latest recording's id. It is open for as long as it is in `RunnerState.recordings`."""
        self._transcribing: set[trio.CancelScope] = set()
        self._replies_to: str | None = None
        self._saying = trio.CancelScope()
        self._silenced = 0
        self._game_has_audio = False

    async def begin(self, arguments: JsonObject) -> None:
        while True:
            ending = set(self._shared.ending)
            try:
                self._recording = (await self._once("voice_begin", arguments))["recordingId"]
            except PieError as error:
                if error.code != VoiceError.RECORDING_ALREADY_ACTIVE or error.details.get("recordingId") not in ending:
                    raise
                await trio.sleep(_RETRY_SECONDS)  # It has overtaken the end of the one before.
            else:
                self._shared.recordings[self._recording] = self._driver.report
                return

    async def append(self, audio: bytes) -> None:
        """Without a recording, the game has been told why already."""
        if self._recording in self._shared.recordings:
            try:
                await self._once("voice_append", {"recordingId": self._recording, "audio": audio})
            except PieError:
                if self._shared.recordings.pop(self._recording, None):
                    await self._discard(self._recording)
                    raise

    async def end(self, wording: JsonObject, deliver: Callable[[Transcript], None]) -> None:
        if self._shared.recordings.pop(self._recording, None):
            self._shared.ending.add(self._recording)
            self._transcribing.add(scope := trio.CancelScope())
            work = partial(self._transcribe, self._recording, wording, scope, deliver)
            self._shared.thread.spawn(work, self._driver.report)

    async def _transcribe(
        self, recording: str, wording: JsonObject, scope: trio.CancelScope, deliver: Callable[[Transcript], None]
    ) -> None:
        try:
            with scope:
                heard = await self._once("voice_end", wording | {"recordingId": recording})
                self._shared.inbox.put(partial(deliver, Transcript.model_validate(heard)))
            if scope.cancelled_caught:
                await self._discard(recording)
        except PieError:
            await self._discard(recording)
            raise
        finally:
            self._transcribing.remove(scope)
            self._shared.ending.remove(recording)
            self._shared.connection.changes.announce()

    async def cancel(self) -> None:
        for scope in self._transcribing:
            scope.cancel()
        if self._shared.recordings.pop(self._recording, None):
            await self._discard(self._recording)

    async def settle(self) -> None:
        """Return when all that has been asked of the recording so far is done."""
        await self.listening.drain()
        await self._shared.connection.changes.until(lambda: not self._transcribing)

    async def _discard(self, recording: str) -> None:
        """A call that never reached the worker has left it open, with the microphone on and no other allowed."""
        with contextlib.suppress(PieError):
            await self._once("voice_cancel", {"recordingId": recording})

    def _on_progress(self, progress: Progress) -> None:
        if progress.data and (speech := Speech.model_validate(progress.data)).type != "ready":
            self._forward(speech)

    def _forward(self, speech: Speech) -> None:
        self._game_has_audio = speech.type != "interrupted" and (self._game_has_audio or bool(speech.audio))
        self._shared.inbox.put(partial(self._on_speech, speech))

    async def speak_replies(self, output: str | None) -> None:
        """With no `output`, they are not spoken."""
        if output != self._replies_to:
            self._replies_to = output
            self._driver.stop_task(_REPLIES)
        if output and self._driver.session_id:
            await self._driver.keep_call_open(_REPLIES, {"output": output}, self._on_progress)

    async def speak(self, text: str, output: str, silenced: int) -> None:
        """`silenced` is how often the game had asked for silence when it gave this text."""

        def hear(progress: Progress) -> None:
            if silenced == self._silenced:
                self._on_progress(progress)

        if silenced == self._silenced:
            with trio.CancelScope() as self._saying:
                await self._once("voice_speak", {"text": text, "output": output}, on_progress=hear)

    def stop(self, silenced: int, *, leaving: bool) -> None:
        """When it is `leaving` the session, no later reply is to be spoken either."""
        self._silenced = silenced
        self._saying.cancel()
        if leaving:
            self._driver.stop_task(_REPLIES)
        elif self._replies_to and self._driver.session_id:
            stop = partial(self._once, "voice_stop", {"sessionId": self._driver.session_id})
            self._shared.thread.spawn(stop, self._driver.report)
        if self._game_has_audio:
            self._forward(Speech(type="interrupted"))
