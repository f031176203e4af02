using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

namespace PieHost
{
    /// <summary>The steps <c>diff</c> and <c>undo</c>, for the scene's edits and then for what tools kept.</summary>
    sealed class UndoHandler
    {
        const int MaxListed = 200;

        readonly IEngine engine;
        readonly Journal journal;
        readonly AtMostOnce once;
        readonly ProjectTools tools;

        public UndoHandler(IEngine engine, Journal journal, AtMostOnce once, ProjectTools tools)
        {
            this.engine = engine;
            this.journal = journal;
            this.once = once;
            this.tools = tools;
        }

        public Task<Json> ServeAsync(IncomingCall call) => call.Step == "diff"
            ? Task.FromResult(Plan(journal.Of(call.Arguments["calls"]), out _))
            : once.RunAsync(call, () => UndoAsync(call), resumable: true);

        Json Plan(List<Json> records, out SceneUndo edits)
        {
            var ours = new HashSet<string>(records.Select(record => (string)record["id"]));
            var later = journal.Records.SkipWhile(each => !ours.Contains((string)each["id"]))
                .Where(each => !ours.Contains((string)each["id"])).ToList();
            edits = records.Any(record => record.Has("changes")) ? new SceneUndo(new Hierarchy(engine), records) : null;
            var kept = records.FindAll(record => record.Has("kept"));
            var subjects = kept.SelectMany(
                record => record["kept"].Items, (record, each) => (tool: record["name"], name: each["subject"]));
            var byTools = subjects.Distinct().Select(
                each => new Json { ["kind"] = each.tool, ["action"] = "changed", ["subject"] = each.name }).ToList();
            var changes = (edits?.Differences ?? Enumerable.Empty<Json>()).Concat(byTools);
            var conflicts = (edits?.Conflicts(later) ?? Enumerable.Empty<Json>()).Concat(ToolConflicts(kept));
            return new Json
            {
                ["total"] = (edits?.Count ?? 0) + byTools.Count,
                ["absent"] = edits?.Absent ?? 0,
                ["changes"] = Json.Array(changes.Take(MaxListed)),
                ["conflicts"] = Json.Array(conflicts.Take(MaxListed)),
                ["reversible"] = kept.Count == 0,
            };
        }

        IEnumerable<Json> ToolConflicts(List<Json> records)
        {
            var names = records.Select(record => (string)record["name"]).Distinct();
            foreach (var name in names.Where(each => tools.Find(each) == null))
                yield return new Json { ["subject"] = name, ["message"] = "is no longer among the project's tools" };
            var touched = new HashSet<Json>();
            foreach (var record in journal.Records.Where(each => each.Has("kept") && !each.Has("undo")))
            {
                var subjects = record["kept"].Items.Select(each => each["subject"]);
                if (records.Any(each => each["id"].Equals(record["id"]))) touched.UnionWith(subjects);
                else if (subjects.FirstOrDefault(touched.Contains) is { } subject)
                    yield return new Json
                    {
                        ["subject"] = subject, ["message"] = "was changed later", ["callId"] = record["id"],
                    };
            }
        }

        async Task<Json> UndoAsync(IncomingCall call)
        {
            var records = journal.Of(call.Arguments["calls"]);
            if (journal.Find(call.Id) == null)
            {
                var plan = Plan(records, out var edits);
                if (plan["conflicts"].Items.Count > 0) return plan;
                if (edits == null) once.Note(call, new Json { ["plan"] = plan });
                else edits.Apply(changes => once.Note(
                    call, new Json { ["plan"] = plan, ["changes"] = changes, ["epoch"] = engine.Epoch }));
            }
            var lasting = new List<Json>();
            foreach (var record in records.Where(each => each.Has("kept")).Reverse())
            {
                if (await TakeBackAsync(record) is { } why)
                    lasting.Add(new Json { ["callId"] = record["id"], ["name"] = record["name"], ["detail"] = why });
            }
            return journal.Find(call.Id)["plan"].With(new Json { ["notUndoable"] = Json.Array(lasting) });
        }

        /// <summary>A tool's undo runs at most once. Returns why it is not undone, or null.</summary>
        async Task<string> TakeBackAsync(Json record)
        {
            if (record.Has("undo"))
                return record["undo"].Equals("done") ? null : "its undo was interrupted, and may have applied in part";
            var (id, tool) = ((string)record["id"], tools.Find((string)record["name"]));
            if (tool == null) return "it is no longer among the project's tools";
            journal.Note(id, new Json { ["undo"] = "begun" });
            engine.MarkChanged();
            try
            {
                foreach (var kept in record["kept"].Items.Reverse()) await tool.UndoAsync(kept["value"]);
            }
            catch (Exception error)
            {
                return $"its undo failed: {PieException.From(error).Message}";
            }
            journal.Note(id, new Json { ["undo"] = "done" });
            return null;
        }
    }
}
