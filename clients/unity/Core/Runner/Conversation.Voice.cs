using System;
using PieHost.Running;

namespace PieHost
{
    // Listening and speaking, which need the host's voice worker.
    public partial class Conversation
    {
        readonly VoiceDriver voice;
        bool speaksReplies;
        int cancellations, silences;

        /// <summary>The words of a recording.</summary>
        public event Action<Transcript> OnTranscript;

        /// <summary>Sentences for the game to play. With no handler, the host plays them.</summary>
        public event Action<Speech> OnSpeech;

        /// <summary>Listens to the host's microphone or, given their format, to the samples that you append.</summary>
        /// <param name="pcm">The format of those samples.</param>
        /// <param name="maxSeconds">A recording that is not ended by then is thrown away. At most 120.</param>
        public void BeginRecording(Pcm pcm = null, double maxSeconds = 20)
        {
            if (IsClosed) return;
            var arguments = new Json { ["maxSeconds"] = maxSeconds };
            if (pcm != null) arguments = arguments.With(new Json { ["source"] = "stream", ["pcm"] = pcm.ToWire() });
            else if (!RequireOwner($"{nameof(BeginRecording)} with no Pcm")) return;
            State.Background.Enqueue(() => voice.Begin(arguments));
        }

        /// <summary>The next samples, little-endian, in the recording's format. They are copied.</summary>
        public void AppendAudio(byte[] samples) => Append(samples);

        /// <summary>The next samples of a recording in <see cref="PcmEncoding.F32"/>. They are copied.</summary>
        public void AppendAudio(float[] samples) => Append(samples);

        void Append(Array samples)
        {
            var bytes = new byte[Buffer.ByteLength(samples)];
            Buffer.BlockCopy(samples, 0, bytes, 0, bytes.Length);
            State.Background.Enqueue(() => voice.Append(bytes));
        }

        /// <summary>The words go to <see cref="OnTranscript"/>.</summary>
        /// <param name="send">They also start a turn.</param>
        /// <param name="wording">How they are understood and polished.</param>
        public void EndRecording(bool send = true, SpeechWording wording = null)
        {
            var (arguments, cancelled, bound) = (wording?.ToWire() ?? new Json(), cancellations, binding);
            State.Background.Enqueue(() => voice.End(arguments, transcript =>
            {
                if (cancelled == cancellations) Raise(OnTranscript, transcript);
                // A handler may have thought better of it.
                if (send && cancelled == cancellations && bound == binding) SendChatMessage(transcript.PolishedText);
            }));
        }

        /// <summary>Throws the recording away, even if it has been ended and its words are on their way.</summary>
        public void CancelRecording()
        {
            cancellations++;
            State.Background.Enqueue(voice.Cancel);
        }

        /// <summary>Has the replies of later turns spoken, sentence by sentence.</summary>
        public void SpeakReplies(bool on = true)
        {
            speaksReplies = on;
            if (!on) Do(() => voice.SpeakRepliesAsync(null));
        }

        /// <summary>Speaks a text, after those that it was given before.</summary>
        public void Speak(string text)
        {
            if (!IsClosed && RequireOwner(nameof(Speak))) voice.Speak(text, Output(nameof(Speak)), silences);
        }

        /// <summary>Silences this conversation: what it is saying, and what it was yet to say.</summary>
        public void StopSpeaking() => Silence(leaving: false);

        void Silence(bool leaving)
        {
            var count = ++silences;
            State.Background.Enqueue(() => voice.Stop(count, leaving));
        }

        string Output(string asker) =>
            OnSpeech != null ? "caller" : RequireOwner($"{asker} with no OnSpeech handler") ? "speakers" : null;
    }
}
