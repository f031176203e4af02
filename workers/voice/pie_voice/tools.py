"""The voice worker's capabilities."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from pie_contracts import ErrorCode, PieError, Risk, Stamp
from pie_contracts.agent.chat import ChatSend, ChatState, InSession, Turn
from pie_contracts.bus.wire import OWNER
from pie_contracts.workers import voice
from pie_contracts.workers.voice import Speech, Stopped, Transcript, VoiceError, VoiceModel
from pie_host_process.tasks import background
from pie_host_project.files.path_guard import resolve_inside
from pie_sdk import Call, Context, tool
from pie_voice.devices import Microphone, Speakers
from pie_voice.listening.recordings import OpenRecording, Recordings
from pie_voice.listening.rewriting import polish
from pie_voice.models.dispatch import VoiceModels
from pie_voice.models.local import LOCAL_MODELS
from pie_voice.processes.jobs import Clip
from pie_voice.quota import AudioQuota
from pie_voice.speaking.narration import Narration

_MAX_FILE_SECONDS = 600
_MAX_LISTENERS = 2
"""To one session, for someone other than the owner, who pays for each."""


class VoiceTools:
    """The capabilities that record, transcribe and speak."""

    @asynccontextmanager
    async def lifespan(self, context: Context) -> AsyncIterator[None]:
        self._context = context
        self._narrations: set[Narration] = set()
        async with background() as nursery:
            self._models = VoiceModels(nursery, AudioQuota(context.project, context.state))
            self._speakers = Speakers(nursery)
            self._recordings = Recordings(nursery, Microphone(nursery), self._announce_timeout)
            yield
            await self._models.aclose()

    @tool(kind="rpc", timeout=90, for_roles=True)
    async def voice_begin(self, args: voice.BeginRecording, call: Call) -> voice.Recording:
        """Begin a recording, and silence what is being spoken to you. It returns once audio is being taken."""
        if args.source == "microphone":
            Microphone.check(call.stamp)
            if args.pcm:
                raise PieError(ErrorCode.INVALID_ARGUMENTS, '`pcm` describes a stream. Add "source": "stream".')
        self._models.ready_to_hear(call.stamp)
        recording = self._recordings.create(call.stamp.principal, args)
        self._silence(call.stamp)
        await self._recordings.start(recording)
        return voice.Recording(recording_id=recording.id)

    @tool(kind="rpc", summed=True, for_roles=True)
    async def voice_append(self, args: voice.AppendAudio, call: Call) -> None:
        """Add a piece of audio to a recording whose source is `stream`."""
        self._recordings.append(call.stamp.principal, args)

    @tool(kind="rpc", timeout=600, for_roles=True)
    async def voice_end(self, args: voice.EndRecording, call: Call) -> Transcript:
        """End a recording and return its words. With `send` they also begin a turn, but never after an error."""
        async with self._recordings.ending(call.stamp.principal, args.recording_id) as clip:
            transcript = await self._transcribe(clip, args, call)
        if not args.send:
            return transcript
        try:
            send = ChatSend(
                text=transcript.polished_text, session_id=args.session_id, client_turn_id=args.client_turn_id
            )
            turn = Turn.model_validate(await call.call("chat_send", send))
        except PieError as error:
            raise PieError(error.code, error.message, error.details | transcript.wire()) from None
        return transcript.model_copy(update={"session_id": turn.session_id, "client_turn_id": turn.client_turn_id})

    @tool(kind="rpc", for_roles=True)
    async def voice_cancel(self, args: voice.InRecording, call: Call) -> Stopped:
        """Throw a recording away, even while voice_end is recognising it."""
        return Stopped(stopped=self._recordings.cancel(call.stamp.principal, args.recording_id))

    @tool(kind="rpc", read_only=True, timeout=1800)
    async def voice_transcribe(self, args: voice.TranscribeFile, call: Call) -> Transcript:
        """Return the words in an audio file of the project: WAV, MP3, Ogg, WebM, FLAC or M4A, of up to 10 minutes."""
        if call.stamp.role != OWNER:
            raise PieError(ErrorCode.FORBIDDEN, "Only the owner may transcribe the host's files. Stream your own.")
        path = resolve_inside(self._context.project, args.path)
        if not path.is_file():
            raise PieError(VoiceError.MISSING_AUDIO_SOURCE, f'There is no file "{args.path}" in the project.')
        return await self._transcribe(Clip(path=str(path), max_seconds=_MAX_FILE_SECONDS), args, call)

    @tool(kind="rpc", timeout=0)
    async def voice_speak(self, args: voice.SpeakText, call: Call) -> Stopped:
        """Speak a text, sentence by sentence."""
        from pie_voice.speaking.sentences import SentenceSplitter

        with self._narrating(call, args.output) as narration:
            narration.say(SentenceSplitter().feed(f"{args.text}\n"))
            narration.close()
            return Stopped(stopped=await narration.run())

    @tool(kind="rpc", read_only=True, summed=True, timeout=0, for_roles=True)
    async def voice_speak_replies(self, args: voice.SpeakReplies, call: Call) -> None:
        """Speak each reply of a session as it streams, until this call is cancelled."""
        from pie_voice.speaking.replies import EVENTS, narrate_replies

        # It is asked as the caller, so it also settles that the session is theirs.
        state = ChatState.model_validate(await call.call("chat_get_state", InSession(session_id=args.session_id)))
        with self._narrating(call, args.output, state.session_id) as narration:
            if state.is_busy:
                narration.begin_turn(state.client_turn_id)
            events = await self._context.events(state.event_cursor, session_id=state.session_id, types=EVENTS)
            call.progress(data=Speech(type="ready").wire())
            async with background() as nursery:
                nursery.start_soon(narrate_replies, events, narration)
                while True:
                    await narration.run()

    @tool(kind="rpc", for_roles=True)
    async def voice_stop(self, args: voice.StopSpeaking, call: Call) -> Stopped:
        """Silence what is being spoken to you. The turn goes on, and the next one is spoken again."""
        return Stopped(stopped=self._silence(call.stamp, args.session_id))

    @tool(kind="rpc", read_only=True, summed=True)
    async def voice_model_get(self, args: voice.NameVoiceModel) -> VoiceModel:
        """Describe a local voice model, and what downloading it would take."""
        return LOCAL_MODELS[args.model].info

    @tool(kind="rpc", risk=Risk.MEDIUM, timeout=0)
    async def voice_model_download(self, args: voice.NameVoiceModel, call: Call) -> VoiceModel:
        """Download a local voice model, with progress. Nothing else ever downloads one."""
        await LOCAL_MODELS[args.model].download(call)
        return LOCAL_MODELS[args.model].info

    async def _transcribe(self, clip: Clip, options: voice.TranscriptOptions, call: Call) -> Transcript:
        heard = await self._models.hear(clip, options, call.stamp)
        transcript = Transcript(raw_text=heard.text, polished_text=heard.text, seconds=heard.seconds)
        call.progress(message="Recognised")
        try:
            transcript.polished_text = await polish(heard.text, options, call)
        except PieError as error:
            cause = error.message if call.stamp.role == OWNER else f"({error.code})"  # It may name an address.
            transcript.warning = f"The text was not polished. {cause}"
        return transcript

    @contextmanager
    def _narrating(self, call: Call, output: str, session_id: str | None = None) -> Iterator[Narration]:
        if output == "speakers":
            Speakers.check(call.stamp)
        if call.stamp.role != OWNER and len(self._spoken_to(call.stamp, session_id)) >= _MAX_LISTENERS:
            raise PieError(ErrorCode.RATE_LIMITED, "You are listening to this session already. Cancel that call first.")
        narration = Narration(call, self._models, self._speakers if output == "speakers" else None, session_id)
        self._narrations.add(narration)
        try:
            narration.warm_up()
            yield narration
        finally:
            self._narrations.remove(narration)

    def _spoken_to(self, stamp: Stamp, session_id: str | None) -> list[Narration]:
        own = (each for each in self._narrations if each.principal == stamp.principal)
        return [each for each in own if session_id in (None, each.session_id)]

    def _silence(self, stamp: Stamp, session_id: str | None = None) -> bool:
        return sum(narration.interrupt() for narration in self._spoken_to(stamp, session_id)) > 0

    def _announce_timeout(self, recording: OpenRecording) -> None:
        assert recording.failure
        data = {"recordingId": recording.id} | recording.failure.failure().wire()
        self._context.publish(voice.RECORDING_TIMED_OUT, data, audience=recording.principal)
