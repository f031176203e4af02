using System;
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

        readonly Crew crew;
        readonly Seat seat;
        readonly Action<Speech> onSpeech;
        readonly Lane listening, speaking;
        CancellationTokenSource transcribing = new CancellationTokenSource();
        MemoryStream gathering;
        Json recording;
        string repliesTo;
        int silences;

        public Voice(Crew crew, Seat seat, Action<Speech> onSpeech)
        {
            (this.crew, this.seat, this.onSpeech) = (crew, seat, onSpeech);
            (listening, speaking) = (new Lane(crew.Backstage, seat.Report), new Lane(crew.Backstage, seat.Report));
        }

        public void Begin(Json arguments) => Listen(async () =>
            recording = new Json { ["recordingId"] = (await OnceAsync("voice_begin", arguments))["recordingId"] });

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
            if (TakeRecording() is { } ended)
                Backstage.Spawn(() => TranscribeAsync(ended.With(wording), deliver), seat.Report);
            return Task.CompletedTask;
        });

        public void Cancel() => Listen(async () =>
        {
            transcribing.Cancel();
            transcribing = new CancellationTokenSource();
            if (TakeRecording() is { } cancelled) await OnceAsync("voice_cancel", cancelled);
        });

        /// <summary>Done when all that has been asked of the recording so far is.</summary>
        public Task SettleAsync()
        {
            var settled = new TaskCompletionSource<bool>();
            listening.Add(() => Task.FromResult(settled.TrySetResult(true)));
            return settled.Task;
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
            if (count == silences) await OnceAsync("voice_speak", new Json { ["text"] = text, ["output"] = output });
        });

        public Task StopAsync(int count)
        {
            silences = count;
            return OnceAsync("voice_stop", new Json());
        }

        void Listen(Func<Task> work)
        {
            gathering = null;
            listening.Add(work);
        }

        // Without a recording, the game has been told why already.
        async Task SendAsync(MemoryStream piece)
        {
            if (gathering == piece) gathering = null;
            if (TakeRecording() is not { } open) return;
            var audio = Convert.ToBase64String(piece.ToArray());
            await OnceAsync("voice_append", open.With(new Json { ["audio"] = audio }));
            recording = open;
        }

        async Task TranscribeAsync(Json arguments, Action<Transcript> deliver)
        {
            var transcript = new Transcript(await OnceAsync("voice_end", arguments, transcribing.Token));
            crew.Pump.Post(() => deliver(transcript));
        }

        Json TakeRecording()
        {
            var taken = recording;
            recording = null;
            return taken;
        }

        Task<Json> OnceAsync(string name, Json arguments, CancellationToken cancellation = default) =>
            crew.Line.Attempt(
                kernel => crew.Line.AskAsync(name, arguments, kernel, onProgress: Hear), cancellation,
                repeatable: false);

        void Hear(Json progress)
        {
            if ((string)progress["data"]["type"] is null or "ready") return;
            var speech = new Speech(progress["data"]);
            crew.Pump.Post(() => onSpeech(speech));
        }
    }
}
