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
    sealed class VoiceDriver
    {
        const string Replies = "voice_speak_replies";
        static readonly TimeSpan BeforeRetry = TimeSpan.FromMilliseconds(10);

        readonly RunnerState state;
        readonly SessionDriver driver;
        readonly Action<Speech> onSpeech;
        readonly SerialQueue listening, speaking;
        CancellationTokenSource transcribing = new CancellationTokenSource(), saying = new CancellationTokenSource();
        MemoryStream pendingAudio;
        string recording = ""; // The latest. It is open for as long as it is in the Runner's Recordings.
        string repliesTo;
        int transcriptions, silences;
        bool gameHasAudio;

        public VoiceDriver(RunnerState state, SessionDriver driver, Action<Speech> onSpeech)
        {
            (this.state, this.driver, this.onSpeech) = (state, driver, onSpeech);
            listening = new SerialQueue(state.Background, driver.Report);
            speaking = new SerialQueue(state.Background, driver.Report);
        }

        public void Begin(Json arguments) => Listen(() => BeginAsync(arguments));

        /// <summary>
        /// What comes while a piece is on its way goes as one, so a far host keeps up with a fast game.
        /// </summary>
        public void Append(byte[] audio)
        {
            if (pendingAudio == null)
            {
                var piece = new MemoryStream();
                Listen(() => SendAsync(piece));
                pendingAudio = piece;
            }
            pendingAudio.Write(audio, 0, audio.Length);
        }

        public void End(Json wording, Action<Transcript> deliver) => Listen(() =>
        {
            if (state.Recordings.Remove(recording))
                BackgroundThread.Spawn(() => TranscribeAsync(recording, wording, deliver), driver.Report);
            return Task.CompletedTask;
        });

        public void Cancel() => Listen(async () =>
        {
            transcribing.Cancel();
            transcribing = new CancellationTokenSource();
            if (state.Recordings.Remove(recording)) await DiscardAsync(recording);
        });

        /// <summary>Done when all that has been asked of the recording so far is.</summary>
        public async Task SettleAsync()
        {
            await listening.DrainAsync();
            await state.Background.Until(() => transcriptions == 0);
        }

        /// <summary>With no output, they are not spoken.</summary>
        public async Task SpeakRepliesAsync(string output)
        {
            if (output != repliesTo) driver.Release(Replies);
            repliesTo = output;
            if (output != null) await driver.HoldAsync(Replies, new Json { ["output"] = output }, OnProgress);
        }

        /// <summary>
        /// From any thread. <paramref name="count"/> is how often the game had asked for silence by then.
        /// </summary>
        public void Speak(string text, string output, int count) => speaking.Add(async () =>
        {
            void ForwardUnlessSilenced(Json progress)
            {
                if (count == silences) OnProgress(progress);
            }

            var arguments = new Json { ["text"] = text, ["output"] = output };
            if (count == silences) await OnceAsync("voice_speak", arguments, saying.Token, ForwardUnlessSilenced);
        });

        /// <summary>When it is <paramref name="leaving"/> the session, no later reply is spoken either.</summary>
        public void Stop(int count, bool leaving)
        {
            silences = count;
            saying.Cancel();
            saying = new CancellationTokenSource();
            if (leaving)
                driver.Release(Replies);
            else if (repliesTo != null && driver.SessionId is { } session)
                BackgroundThread.Spawn(
                    () => OnceAsync("voice_stop", new Json { ["sessionId"] = session }), driver.Report);
            if (gameHasAudio) Forward(new Speech(new Json { ["type"] = "interrupted" }));
        }

        void Listen(Func<Task> work)
        {
            pendingAudio = null;
            listening.Add(work);
        }

        async Task BeginAsync(Json arguments)
        {
            while (true)
            {
                var ending = new HashSet<string>(state.Ending);
                try
                {
                    recording = (string)(await OnceAsync("voice_begin", arguments))["recordingId"];
                    state.Recordings[recording] = driver.Report;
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
            if (pendingAudio == piece) pendingAudio = null;
            if (!state.Recordings.ContainsKey(recording)) return;
            try
            {
                var audio = Convert.ToBase64String(piece.ToArray());
                await OnceAsync("voice_append", new Json { ["recordingId"] = recording, ["audio"] = audio });
            }
            catch (PieException)
            {
                if (!state.Recordings.Remove(recording)) return;
                await DiscardAsync(recording);
                throw;
            }
        }

        async Task TranscribeAsync(string id, Json wording, Action<Transcript> deliver)
        {
            state.Ending.Add(id);
            transcriptions++;
            try
            {
                var arguments = wording.With(new Json { ["recordingId"] = id });
                var transcript = new Transcript(await OnceAsync("voice_end", arguments, transcribing.Token));
                state.Pump.Post(() => deliver(transcript));
            }
            catch (Exception error) when (error is PieException or OperationCanceledException)
            {
                await DiscardAsync(id);
                throw;
            }
            finally
            {
                state.Ending.Remove(id);
                transcriptions--;
                state.Background.NotifyAll();
            }
        }

        // A call that never reached the worker has left it open, with the microphone on and no other allowed.
        Task DiscardAsync(string id) =>
            BackgroundThread.Reporting(() => OnceAsync("voice_cancel", new Json { ["recordingId"] = id }), _ => { });

        Task<Json> OnceAsync(
            string name, Json arguments, CancellationToken cancellation = default, Action<Json> onProgress = null) =>
            state.Connection.Attempt(
                kernel => state.Connection.CallAsync(name, arguments, kernel, onProgress: onProgress), cancellation,
                repeatable: false);

        void OnProgress(Json progress)
        {
            if ((string)progress["data"]["type"] is not (null or "ready")) Forward(new Speech(progress["data"]));
        }

        void Forward(Speech speech)
        {
            gameHasAudio = speech.Type != SpeechType.Interrupted && (gameHasAudio || speech.Audio != null);
            state.Pump.Post(() => onSpeech(speech));
        }
    }
}
