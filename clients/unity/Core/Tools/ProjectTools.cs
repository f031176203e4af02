using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

namespace PieHost
{
    /// <summary>The project's tool classes, found by reflection.</summary>
    sealed class ProjectTools
    {
        readonly Dictionary<string, ToolBase> tools = new Dictionary<string, ToolBase>();
        readonly IEngine engine;
        readonly Journal journal;
        readonly AtMostOnce once;

        public ProjectTools(IEngine engine, Journal journal, AtMostOnce once)
        {
            this.engine = engine;
            this.journal = journal;
            this.once = once;
        }

        public List<Json> Capabilities { get; } = new List<Json>();

        /// <summary>Returns why any class was left out.</summary>
        public List<string> Discover() => Types.Instantiate<ToolBase>(tool =>
        {
            var capability = ToolProtocol.Declare(tool);
            if (Find(tool.Id) is { } first)
                throw new PieException("NAME_TAKEN", $"{first.GetType().FullName} has the Id \"{tool.Id}\" too.");
            capability["journaled"] = !tool.ReadOnly;
            Capabilities.Add(capability);
            tools[tool.Id] = tool;
        });

        public ToolBase Find(string name) => tools.TryGetValue(name, out var tool) ? tool : null;

        public Task<Json> ServeAsync(IncomingCall call)
        {
            var tool = Find(call.Target)
                ?? throw new PieException("NOT_RUN", $"The engine no longer has {call.Target}.");
            if (tool.ReadOnly || call.Step == "prepare") return ToolProtocol.RunAsync(tool, call);
            void Keep(string subject, Json value)
            {
                var kept = journal.Find(call.Id)["kept"].Items.Append(
                    new Json { ["subject"] = subject ?? tool.Id, ["value"] = value });
                once.Note(call, new Json { ["kept"] = Json.Array(kept) });
            }
            return once.RunAsync(call, async () =>
            {
                once.Note(call, new Json());
                engine.MarkChanged(); // A reload may cut it short.
                try
                {
                    return await ToolProtocol.RunAsync(tool, call, tool.SupportsUndo ? Keep : null);
                }
                finally
                {
                    engine.MarkChanged(); // The user may have saved while it ran.
                }
            });
        }
    }
}
