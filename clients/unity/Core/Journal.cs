using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;

namespace PieHost
{
    /// <summary>
    /// What each call did, by its id. It is a file, so that it outlasts a reload of scripts whenever that comes.
    /// A record is a JSON line with <c>id</c> and <c>time</c>, and replaces any earlier one with that id. Its
    /// <c>turn</c> is empty for a person's call. The latest turns are kept whole, whatever their size.
    /// </summary>
    sealed class Journal
    {
        const int Version = 1, KeptRecords = 2000, KeptTurns = 20;
        const long KeptCharacters = 16 << 20;
        const string Format = "pie-unity-journal";

        readonly string path;
        readonly Dictionary<string, (Json Record, long Number, int Size)> entries = new();
        long lastNumber, count, characters;
        long countAfterTrim, charactersAfterTrim;
        double forgottenUntil = Now, turnsForgottenUntil = Now;

        public Journal(string path)
        {
            this.path = path;
            var lines = File.Exists(path) ? File.ReadAllLines(path) : Array.Empty<string>();
            if (lines.Length > 0) Load(lines);
            Directory.CreateDirectory(Path.GetDirectoryName(path));
            Trim();
        }

        public static double Now => DateTimeOffset.UtcNow.ToUnixTimeMilliseconds() / 1000.0;

        /// <summary>Oldest first.</summary>
        public IEnumerable<Json> Records => entries.Values.OrderBy(each => each.Number).Select(each => each.Record);

        public Json Find(string id) => entries.TryGetValue(id, out var entry) ? entry.Record : null;

        /// <summary>Adds these fields to the call's record.</summary>
        public void Note(string id, Json fields)
        {
            var record = (Find(id) ?? new Json { ["id"] = id, ["time"] = Now }).With(fields).WithoutNulls();
            var line = record.ToString();
            try
            {
                if (count > 3 * Math.Max(KeptRecords, countAfterTrim)
                    || characters > 2 * Math.Max(KeptCharacters, charactersAfterTrim))
                    Trim();
                File.AppendAllText(path, $"\n{line}");
            }
            catch (Exception error) when (error is IOException or UnauthorizedAccessException)
            {
                throw new PieException("STORAGE_FAILED", $"The call could not be recorded. {error.Message}");
            }
            Hold(record, line.Length);
        }

        /// <summary>
        /// An undo is kept with what it took back. A model's calls outside turns count as one turn for each 2,000.
        /// </summary>
        public string TurnOf(IncomingCall call)
        {
            if (Find(call.Id) is { } known) return (string)known["turn"];
            if (call.Stamp.Has("turn")) return $"{(string)call.Stamp["session"]}/{(string)call.Stamp["turn"]}";
            if (call.Step == null) return call.Stamp["origin"].Equals("model") ? $"{lastNumber / KeptRecords}" : "";
            var undone = call.Arguments["calls"].Items.Select(each => Find((string)each["callId"]));
            return (string)(undone.FirstOrDefault(each => each != null)?["turn"] ?? "");
        }

        /// <summary>The records of the calls that a <c>diff</c> or <c>undo</c> step names, oldest first.</summary>
        public List<Json> Of(Json calls)
        {
            bool MayBeForgotten(Json call) => (double)call["time"]
                < ((string)call["group"] is null or "person" ? forgottenUntil : turnsForgottenUntil);
            if (calls.Items.Any(call => Find((string)call["callId"]) == null && MayBeForgotten(call)))
                throw new PieException(
                    "UNDO_EXPIRED", "The engine no longer has that change: it is too old, or its scene was closed.");
            var wanted = new HashSet<string>(calls.Items.Select(call => (string)call["callId"]));
            return Records.Where(record => wanted.Contains((string)record["id"])).ToList();
        }

        /// <summary>Returns whether there were any.</summary>
        public bool Forget(Func<Json, bool> unwanted)
        {
            var records = Records.Where(unwanted).ToList();
            records.ForEach(Drop);
            if (records.Count > 0) Trim();
            return records.Count > 0;
        }

        void Load(string[] lines)
        {
            if (Json.TryParse(lines[0]) is not { Kind: JsonKind.Object } head
                || !head["format"].Equals(Format) || !head["version"].IsWhole)
                throw new PieException("INVALID_FILE", $"{path} is not a journal. Delete it.");
            if ((long)head["version"] > Version)
                throw new PieException("UNSUPPORTED_VERSION", $"{path} is from a newer version. Update this package.");
            forgottenUntil = (double)head["forgottenUntil"];
            turnsForgottenUntil = (double)head["turnsForgottenUntil"].Or(forgottenUntil);
            foreach (var line in lines.Skip(1))
            {
                // A crash may have torn the last.
                if (Json.TryParse(line) is { Kind: JsonKind.Object } record) Hold(record, line.Length);
            }
        }

        void Hold(Json record, int size)
        {
            var id = (string)record["id"];
            entries[id] = (record, entries.TryGetValue(id, out var old) ? old.Number : ++lastNumber, size);
            count++;
            characters += size;
        }

        void Drop(Json record)
        {
            entries.Remove((string)record["id"]);
            var (turn, time) = ((string)record["turn"], (double)record["time"] + 0.001); // Release 0.1 noted no turn.
            if (string.IsNullOrEmpty(turn)) forgottenUntil = Math.Max(forgottenUntil, time);
            if (turn != "") turnsForgottenUntil = Math.Max(turnsForgottenUntil, time);
        }

        void Trim()
        {
            count = characters = 0;
            var (recent, others, theirSize) = (new HashSet<string>(), 0, 0L);
            foreach (var entry in entries.Values.OrderByDescending(each => each.Number).ToList())
            {
                var turn = (string)entry.Record["turn"];
                if (!string.IsNullOrEmpty(turn) && recent.Count < KeptTurns) recent.Add(turn);
                if (!recent.Contains(turn))
                {
                    if (others >= KeptRecords || theirSize > KeptCharacters)
                    {
                        Drop(entry.Record);
                        continue;
                    }
                    (others, theirSize) = (others + 1, theirSize + entry.Size);
                }
                (count, characters) = (count + 1, characters + entry.Size);
            }
            (countAfterTrim, charactersAfterTrim) = (count, characters);
            var head = new Json
            {
                ["format"] = Format, ["version"] = Version,
                ["forgottenUntil"] = forgottenUntil, ["turnsForgottenUntil"] = turnsForgottenUntil,
            };
            var draft = path + ".new";
            File.WriteAllText(draft, string.Join("\n", Records.Prepend(head)));
            if (File.Exists(path)) File.Replace(draft, path, null);
            else File.Move(draft, path);
        }
    }
}
