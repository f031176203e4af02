using System;
using System.Collections.Generic;
using System.IO;
using System.Threading;
using System.Threading.Tasks;

namespace PieHost.Running
{
    /// <summary>
    /// The background half of listening and speaking. It calls with no stamp, since devices are the owner's.
    /// </summary>
    sealed class Voice
    {
        const string Replies = "voice_speak_replies";
        static readonly TimeSpan BeforeRetry = TimeSpan.FromMilliseconds(10);

        readonly Crew crew;
        readonly Seat seat;
        readonly Action<Speech> onSpeech;
        readonly Lane listening, speaking;
        CancellationTokenSource transcribing = new CancellationTokenSource(), saying = new CancellationTokenSource();
        MemoryStream gathering;
        string recording = ""; // The latest. It is open for as long as the crew has it.
        string repliesTo;
        int transcriptions, silences;
        bool gameHasAudio;

        public Voice(Crew crew, Seat seat, Action<Speech> onSpeech)
        {
            (this.crew, this.seat, this.onSpeech) = (crew, seat, onSpeech);
            (listening, speaking) = (new Lane(crew.Backstage, seat.Report), new Lane(crew.Backstage, seat.Report));
        }

        public void Begin(Json arguments) => Listen(() => BeginAsync(arguments));

        /// <summary>
        /// What comes while a piece is on its way goes as one, so a far host keeps up with a fast game.
        /// </summary>
        public void Append(byte[] audio)
        {
            if (gathering == null)
            {
                var piece = new MemoryStream();
                Listen(() => SendAsync(piece));
                gathering = piece;
            }
            gathering.Write(audio, 0, audio.Length);
        }

        public void End(Json wording, Action<Transcript> deliver) => Listen(() =>
        {
            if (crew.Recordings.Remove(recording))
                Backstage.Spawn(() => TranscribeAsync(recording, wording, deliver), seat.Report);
            return Task.CompletedTask;
        });

        public void Cancel() => Listen(async () =>
        {
            transcribing.Cancel();
            transcribing = new CancellationTokenSource();
            if (crew.Recordings.Remove(recording)) await DiscardAsync(recording);
        });

        /// <summary>Done when all that has been asked of the recording so far is.</summary>
        public async Task SettleAsync()
        {
            await listening.DrainAsync();
            await crew.Backstage.Until(() => transcriptions == 0);
        }

        /// <summary>With no output, they are not spoken.</summary>
        public async Task SpeakRepliesAsync(string output)
        {
            if (output != repliesTo) seat.Release(Replies);
            repliesTo = output;
            if (output != null) await seat.HoldAsync(Replies, new Json { ["output"] = output }, Hear);
        }

        /// <summary>
        /// From any thread. <paramref name="count"/> is how often the game had asked for silence by then.
        /// </summary>
        public void Speak(string text, string output, int count) => speaking.Add(async () =>
        {
            void HearUnlessSilenced(Json progress)
            {
                if (count == silences) Hear(progress);
            }

            var arguments = new Json { ["text"] = text, ["output"] = output };
            if (count == silences) await OnceAsync("voice_speak", arguments, saying.Token, HearUnlessSilenced);
        });

        /// <summary>When it is <paramref name="leaving"/> the session, no later reply is spoken either.</summary>
        public void Stop(int count, bool leaving)
        {
            silences = count;
            saying.Cancel();
            saying = new CancellationTokenSource();
            if (leaving)
                seat.Release(Replies);
            else if (repliesTo != null && seat.SessionId is { } session)
                Backstage.Spawn(() => OnceAsync("voice_stop", new Json { ["sessionId"] = session }), seat.Report);
            if (gameHasAudio) PassOn(new Speech(new Json { ["type"] = "interrupted" }));
        }

        void Listen(Func<Task> work)
        {
            gathering = null;
            listening.Add(work);
        }

        async Task BeginAsync(Json arguments)
        {
            while (true)
            {
                var ending = new HashSet<string>(crew.Ending);
                try
                {
                    recording = (string)(await OnceAsync("voice_begin", arguments))["recordingId"];
                    crew.Recordings[recording] = seat.Report;
                    return;
                }
                catch (PieException error) when (
                    error.Code == "RECORDING_ALREADY_ACTIVE" && ending.Contains((string)error.Details["recordingId"]))
                {
                    await Task.Delay(BeforeRetry); // It has overtaken the end of the one before.
                }
            }
        }

        // Without a recording, the game has been told why already.
        async Task SendAsync(MemoryStream piece)
        {
            if (gathering == piece) gathering = null;
            if (!crew.Recordings.ContainsKey(recording)) return;
            try
            {
                var audio = Convert.ToBase64String(piece.ToArray());
                await OnceAsync("voice_append", new Json { ["recordingId"] = recording, ["audio"] = audio });
            }
            catch (PieException)
            {
                if (!crew.Recordings.Remove(recording)) return;
                await DiscardAsync(recording);
                throw;
            }
        }

        async Task TranscribeAsync(string id, Json wording, Action<Transcript> deliver)
        {
            crew.Ending.Add(id);
            transcriptions++;
            try
            {
                var arguments = wording.With(new Json { ["recordingId"] = id });
                var transcript = new Transcript(await OnceAsync("voice_end", arguments, transcribing.Token));
                crew.Pump.Post(() => deliver(transcript));
            }
            catch (Exception error) when (error is PieException or OperationCanceledException)
            {
                await DiscardAsync(id);
                throw;
            }
            finally
            {
                crew.Ending.Remove(id);
                transcriptions--;
                crew.Backstage.Announce();
            }
        }

        // A call that never reached the worker has left it open, with the microphone on and no other allowed.
        Task DiscardAsync(string id) =>
            Backstage.Reporting(() => OnceAsync("voice_cancel", new Json { ["recordingId"] = id }), _ => { });

        Task<Json> OnceAsync(
            string name, Json arguments, CancellationToken cancellation = default, Action<Json> onProgress = null) =>
            crew.Line.Attempt(
                kernel => crew.Line.AskAsync(name, arguments, kernel, onProgress: onProgress), cancellation,
                repeatable: false);

        void Hear(Json progress)
        {
            if ((string)progress["data"]["type"] is not (null or "ready")) PassOn(new Speech(progress["data"]));
        }

        void PassOn(Speech speech)
        {
            gameHasAudio = speech.Type != SpeechType.Interrupted && (gameHasAudio || speech.Audio != null);
            crew.Pump.Post(() => onSpeech(speech));
        }
    }
}
