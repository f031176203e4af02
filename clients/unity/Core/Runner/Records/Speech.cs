using System;
using System.Collections.Generic;

namespace PieHost
{
    /// <summary>16-bit integers, or 32-bit floats.</summary>
    public enum PcmEncoding { S16, F32 }

    /// <summary>
    /// How much a model rewrites: nothing, fillers and punctuation, also the order, or into a finished text.
    /// </summary>
    public enum VoiceMode { Raw, Clean, Structure, Compose }

    /// <summary>What the words are for.</summary>
    public enum VoiceContextHint { Chat, Email, Support, Note, Task, Code, Social }

    /// <summary>How the polished text should sound.</summary>
    public enum VoiceTone { Neutral, Casual, Formal, Polite, Concise }

    /// <summary>
    /// Play this sentence after those before it; the turn has no more; or stop, and drop what is waiting.
    /// </summary>
    public enum SpeechType { Unknown, Sentence, End, Interrupted }

    /// <summary>The format of bare samples, with the channels interleaved.</summary>
    public sealed class Pcm
    {
        /// <summary>In hertz, from 8,000 to 192,000.</summary>
        public int SampleRate { get; set; } = 16000;

        /// <summary>1 or 2.</summary>
        public int Channels { get; set; } = 1;

        /// <summary>What one sample is.</summary>
        public PcmEncoding Encoding { get; set; }

        internal Json ToWire() =>
            new Json { ["sampleRate"] = SampleRate, ["channels"] = Channels, ["encoding"] = Json.NameOf(Encoding) };
    }

    /// <summary>How speech is to be understood and polished. What is null is left to the host.</summary>
    public sealed class SpeechWording
    {
        /// <summary>The spoken language, such as <c>en</c>.</summary>
        public string Language { get; set; }

        /// <summary>How much a model rewrites. <see cref="VoiceMode.Raw"/> saves a request.</summary>
        public VoiceMode? Mode { get; set; }

        /// <summary>What the words are for.</summary>
        public VoiceContextHint? ContextHint { get; set; }

        /// <summary>How the polished text should sound.</summary>
        public VoiceTone? Tone { get; set; }

        /// <summary>A language to translate into, such as <c>French</c>.</summary>
        public string TargetLanguage { get; set; }

        /// <summary>Up to 50 names to keep exactly as spelled.</summary>
        public IList<string> PreserveTerms { get; } = new List<string>();

        internal Json ToWire() => new Json
        {
            ["language"] = Language,
            ["mode"] = Json.NameOf(Mode),
            ["contextHint"] = Json.NameOf(ContextHint),
            ["tone"] = Json.NameOf(Tone),
            ["targetLanguage"] = TargetLanguage,
            ["preserveTerms"] = Json.Array(PreserveTerms),
        }.WithoutNulls();
    }

    /// <summary>The words of a recording.</summary>
    public sealed class Transcript
    {
        readonly Json wire;

        internal Transcript(Json wire) => this.wire = wire;

        /// <summary>As they were recognised.</summary>
        public string RawText => (string)wire["rawText"];

        /// <summary>The raw text again if it was not polished.</summary>
        public string PolishedText => (string)wire["polishedText"];

        /// <summary>Why it could not be polished, or null.</summary>
        public string Warning => (string)wire["warning"];

        /// <summary>The length of the audio.</summary>
        public double Seconds => (double)wire["seconds"];
    }

    /// <summary>A sentence to play, or word of those to come.</summary>
    public sealed class Speech
    {
        internal Speech(Json wire)
        {
            (Type, ClientTurnId, Text) =
                (wire["type"].AsEnum<SpeechType>(), (string)wire["clientTurnId"], (string)wire["text"]);
            if ((string)wire["audio"] is { } audio) Audio = Convert.FromBase64String(audio);
        }

        /// <summary>What to do.</summary>
        public SpeechType Type { get; }

        /// <summary>The turn whose reply it is, or null.</summary>
        public string ClientTurnId { get; }

        /// <summary>A sentence's words.</summary>
        public string Text { get; }

        /// <summary>A sentence's sound, as a whole 16-bit WAV file.</summary>
        public byte[] Audio { get; }
    }
}
