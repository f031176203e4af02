"""One call's speech: sentences go in, and sound comes out in order until it is interrupted."""

import math
from dataclasses import dataclass, field

import trio

from pie_contracts.workers.voice import Speech
from pie_host_process.tasks import background
from pie_sdk import Call
from pie_voice.devices import Speakers
from pie_voice.models.dispatch import VoiceModels
from pie_voice.wav import Wav

_AHEAD_SECONDS = 30
"""A caller is sent no more audio than this before it can have played it."""


@dataclass
class _Segment:
    """The speech between two interruptions. It has its own queue, so that a cancelled task takes nothing new."""

    scope: trio.CancelScope = field(default_factory=trio.CancelScope)
    queue: tuple[trio.MemorySendChannel[Speech], trio.MemoryReceiveChannel[Speech]] = field(
        default_factory=lambda: trio.open_memory_channel[Speech](math.inf)
    )
    unsaid: int = 0
    playing_until: float = -math.inf


class Narration:
    """The speech of one call of `voice_speak` or `voice_speak_replies`."""

    def __init__(
        self, call: Call, models: VoiceModels, speakers: Speakers | None, session_id: str | None = None
    ) -> None:
        self.principal = call.stamp.principal
        self.session_id = session_id
        self._call = call
        self._models = models
        self._speakers = speakers
        self._segment = _Segment()
        self._turn: str | None = None
        self._muted = False

    def warm_up(self) -> None:
        self._models.ready_to_speak()
        if self._speakers:
            self._speakers.warm_up()

    def begin_turn(self, client_turn_id: str | None) -> None:
        self._turn, self._muted = client_turn_id, False

    def say(self, sentences: list[str]) -> None:
        for text in sentences:
            self._enqueue(Speech(type="sentence", client_turn_id=self._turn, text=text))

    def end_turn(self) -> None:
        self._enqueue(Speech(type="end", client_turn_id=self._turn))
        self._turn = None

    def close(self) -> None:
        """`run` returns when what has been given is said."""
        self._segment.queue[0].close()

    def interrupt(self) -> bool:
        """Fall silent, also for the rest of the turn. True if there was more to be heard."""
        segment, self._segment = self._segment, _Segment()
        segment.scope.cancel()
        was_speaking = bool(segment.unsaid or (self._turn and not self._muted))
        self._muted = True
        self._call.progress(data=Speech(type="interrupted", client_turn_id=self._turn).wire())
        return was_speaking or trio.current_time() < segment.playing_until

    async def run(self) -> bool:
        """Speak until closed or interrupted, and say which: True is interrupted."""
        segment = self._segment
        hand_over, ready = trio.open_memory_channel[tuple[Speech, Wav | None]](0)

        async def synthesize() -> None:  # One sentence ahead of the one that is playing.
            with hand_over:
                async for speech in segment.queue[1]:
                    wav = await self._models.speak(speech.text, self._call.stamp) if speech.text else None
                    await hand_over.send((speech, wav))

        with segment.scope:
            async with background() as nursery:
                nursery.start_soon(synthesize)
                async for speech, wav in ready:
                    await self._put_out(segment, speech, wav)
                    segment.unsaid -= 1
        return segment.scope.cancel_called

    def _enqueue(self, speech: Speech) -> None:
        if not self._muted:
            self._segment.unsaid += 1
            self._segment.queue[0].send_nowait(speech)

    async def _put_out(self, segment: _Segment, speech: Speech, wav: Wav | None) -> None:
        if wav and not self._speakers:
            await trio.sleep_until(max(segment.playing_until - _AHEAD_SECONDS, trio.current_time()))
            segment.playing_until = max(segment.playing_until, trio.current_time()) + wav.seconds
            speech.audio = wav.file()
        await trio.lowlevel.checkpoint_if_cancelled()  # Nothing from before an interruption may follow it.
        self._call.progress(data=speech.wire())
        if wav and self._speakers:
            await self._speakers.play(wav)
