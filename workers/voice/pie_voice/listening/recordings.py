"""Recordings from their beginning to their end. Each belongs to the principal that began it."""

import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import trio

from pie_contracts import ErrorCode, PieError
from pie_contracts.workers.voice import AppendAudio, BeginRecording, VoiceError
from pie_voice.devices import Microphone
from pie_voice.processes.jobs import Clip

MAX_BYTES = 25 * 1024 * 1024
_MAX_BYTES_IN_ALL = 256 * 1024 * 1024
_MAX_PIECES = 50_000
_MAX_IN_RECOGNITION = 4
_FAILURE_KEPT_SECONDS = 600
_GRACE_SECONDS = 1
"""A client that stops at the limit still has its last piece and its end on the way."""


class OpenRecording:
    """A recording that has begun, with the pieces of audio that have come."""

    def __init__(self, principal: str, request: BeginRecording) -> None:
        self.id = secrets.token_hex(8)
        self.principal = principal
        self.is_streamed = request.source == "stream"
        self.max_seconds = request.max_seconds + _GRACE_SECONDS
        self.began = trio.current_time()
        self.size = 0
        self.failure: PieError | None = None
        """Why it was thrown away, kept for whoever tries to end it."""
        self.closed = trio.Event()
        self.recognition = trio.CancelScope()
        self._pcm = request.pcm
        self._pieces: dict[int, bytes] = {}

    def add(self, audio: bytes, index: int | None) -> None:
        index = len(self._pieces) if index is None else index
        if self._pieces.get(index, audio) != audio:
            message = f"Piece {index} has come already, with other audio. Number every piece, or none."
            raise PieError(ErrorCode.INVALID_ARGUMENTS, message)
        if index not in self._pieces:
            self._pieces[index] = audio
            self.size += len(audio)
        if self.size > MAX_BYTES or len(self._pieces) > _MAX_PIECES:
            message = f"A recording may have {MAX_BYTES >> 20} MiB in {_MAX_PIECES:,} pieces. Send less."
            raise PieError(VoiceError.RECORDING_TOO_LONG, message)

    def clip(self) -> Clip:
        order = range(len(self._pieces))
        if (lost := next((index for index in order if index not in self._pieces), None)) is not None:
            message = f"Piece {lost} never came. Wait for every voice_append before voice_end."
            raise PieError(VoiceError.INVALID_AUDIO, message)
        if not self.size:
            raise PieError(VoiceError.RECORDING_TOO_SHORT, "No audio came. Hold the button while you speak.")
        return Clip(data=b"".join(self._pieces[index] for index in order), pcm=self._pcm, max_seconds=self.max_seconds)

    def forget_audio(self) -> None:
        self._pieces, self.size = {}, 0


class Recordings:
    """Every user's open recordings, within limits of size and time."""

    def __init__(
        self, nursery: trio.Nursery, microphone: Microphone, on_timeout: Callable[[OpenRecording], None]
    ) -> None:
        self._nursery = nursery
        self._microphone = microphone
        self._on_timeout = on_timeout
        self._held: list[OpenRecording] = []

    def create(self, principal: str, request: BeginRecording) -> OpenRecording:
        stale = trio.current_time() - _FAILURE_KEPT_SECONDS
        self._held = [
            each for each in self._held if not each.failure or (each.principal != principal and each.began > stale)
        ]
        own = self._of(principal)
        if own and not own[-1].closed.is_set():
            message = "You are recording already. Call voice_end or voice_cancel first."
            raise PieError(VoiceError.RECORDING_ALREADY_ACTIVE, message, {"recordingId": own[-1].id})
        if len(own) >= _MAX_IN_RECOGNITION:
            raise PieError(ErrorCode.RATE_LIMITED, "Your last recordings are still being recognised. Wait for them.")
        self._held.append(recording := OpenRecording(principal, request))
        return recording

    async def start(self, recording: OpenRecording) -> None:
        if not recording.is_streamed:
            try:
                await self._microphone.open(recording.max_seconds)
            except PieError:
                recording.closed.set()
                self._drop(recording)
                raise
            except trio.Cancelled:
                self._drop(recording)
                raise
        self._nursery.start_soon(self._time, recording)

    def append(self, principal: str, piece: AppendAudio) -> None:
        recording = self._open(principal, piece.recording_id)
        if not recording.is_streamed:
            message = 'This recording is from the host\'s microphone. Begin one with "source": "stream".'
            raise PieError(ErrorCode.INVALID_ARGUMENTS, message)
        try:
            if sum(each.size for each in self._held) + len(piece.audio) > _MAX_BYTES_IN_ALL:
                raise PieError(ErrorCode.RATE_LIMITED, "The host is holding too much audio. Record it again shortly.")
            recording.add(piece.audio, piece.index)
        except PieError as error:  # What is left of it would be a sentence with a hole in it.
            self._throw_away(recording, error)
            raise

    @asynccontextmanager
    async def ending(self, principal: str, recording_id: str | None) -> AsyncIterator[Clip]:
        """Until the block is over, `cancel` still stops it."""
        recording = self._open(principal, recording_id)
        recording.closed.set()
        try:
            with recording.recognition:
                yield recording.clip() if recording.is_streamed else await self._microphone.close()
        finally:
            self._drop(recording)
        if recording.recognition.cancel_called:
            raise PieError(ErrorCode.CANCELLED, "The recording was cancelled.")

    def cancel(self, principal: str, recording_id: str | None) -> bool:
        if not (recording := self._find(principal, recording_id)) or recording.failure:
            return False
        recording.recognition.cancel()
        self._throw_away(recording, PieError(ErrorCode.CANCELLED, "The recording was cancelled."))
        return True

    async def _time(self, recording: OpenRecording) -> None:
        with trio.move_on_after(recording.max_seconds):
            await recording.closed.wait()
        if not recording.closed.is_set():
            seconds = recording.max_seconds - _GRACE_SECONDS
            message = f"The recording was not ended within {seconds:g} seconds, and was thrown away. Record it again."
            self._throw_away(recording, PieError(VoiceError.RECORDING_TIMED_OUT, message))
            self._on_timeout(recording)

    def _of(self, principal: str) -> list[OpenRecording]:
        return [each for each in self._held if each.principal == principal]

    def _find(self, principal: str, recording_id: str | None) -> OpenRecording | None:
        return next((each for each in reversed(self._of(principal)) if recording_id in (None, each.id)), None)

    def _open(self, principal: str, recording_id: str | None) -> OpenRecording:
        recording = self._find(principal, recording_id)
        if recording and recording.failure:
            raise PieError.from_failure(recording.failure.failure())
        if not recording or recording.closed.is_set():
            message = "You have no such recording: it has ended, or the voice worker restarted. Call voice_begin."
            raise PieError(VoiceError.MISSING_AUDIO_SOURCE, message)
        return recording

    def _throw_away(self, recording: OpenRecording, failure: PieError) -> None:
        recording.failure = failure
        self._close(recording)

    def _drop(self, recording: OpenRecording) -> None:
        self._held = [each for each in self._held if each is not recording]
        self._close(recording)

    def _close(self, recording: OpenRecording) -> None:
        if not (recording.is_streamed or recording.closed.is_set()):
            self._microphone.discard()
        recording.closed.set()
        recording.forget_audio()
