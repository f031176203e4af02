// A project's own tools and actions.
using System;
using System.IO;
using System.Threading;
using System.Threading.Tasks;
using PieHost;

namespace Toy
{
    public sealed class WriteSignTool : ToolBase
    {
        const string Sign = "sign.txt";

        public override string Id => "write_sign";
        public override string DisplayName => "Write the Sign";
        public override string Description => "Put new words on the village sign.";
        public override ToolCategory Category => ToolCategory.SceneOperation;
        public override ToolRiskLevel RiskLevel => ToolRiskLevel.Medium;
        public override bool SupportsUndo => true;
        public override string[] RecommendedNext => new[] { "scene_screenshot" };

        public override Json ParametersSchema => Json.Parse(@"{""type"": ""object"",
            ""properties"": {""words"": {""type"": ""string""}}, ""required"": [""words""]}");

        public override string Validate(ToolCall call) =>
            call.Arguments["words"].Equals("") ? "The sign needs some words." : null;

        public override ToolPreview Preview(ToolCall call) => call.Arguments["words"].Equals("Closed")
            ? new ToolPreview("Close the village.") { RiskLevel = ToolRiskLevel.High }
            : null;

        public override async Task<Json> ExecuteAsync(ToolCall call, CancellationToken cancellation)
        {
            call.ReportProgress(0.25, "Sanding");
            await call.CallAsync("scene_object_edit", new Json { ["action"] = "create", ["name"] = "Sawdust" });
            call.ReportProgress(0.75, "Painting");
            call.Keep("the sign", File.ReadAllText(Sign));
            File.WriteAllText(Sign, (string)call.Arguments["words"]);
            return new Json { ["onMainThread"] = Editor.OnMainThread };
        }

        public override Task UndoAsync(Json kept) => File.WriteAllTextAsync(Sign, (string)kept);
    }

    public sealed class RingBellTool : ToolBase
    {
        public override string Id => "ring_bell";
        public override string Description => "Ring the bell, and then do as told.";
        public override Json ParametersSchema => Json.Parse(@"{""type"": ""object"", ""properties"": {""then"": {}}}");

        public override async Task<Json> ExecuteAsync(ToolCall call, CancellationToken cancellation)
        {
            File.AppendAllText("bell.txt", "dong\n");
            call.ReportProgress(0.5);
            switch ((string)call.Arguments["then"])
            {
                case "throw":
                    throw new InvalidOperationException("The rope broke.");
                case "reload":
                    Editor.BeginReload();
                    break;
                case "freeze":
                    Editor.Freeze();
                    break;
                case "wait":
                    await Task.Delay(Timeout.Infinite, cancellation);
                    break;
            }
            return "rung";
        }
    }

    public sealed class MisnamedTool : ToolBase
    {
        public override string Id => "Say Hello";
        public override string Description => "It cannot be offered.";
        public override Task<Json> ExecuteAsync(ToolCall call, CancellationToken cancellation) =>
            Task.FromResult(Json.Null);
    }

    public sealed class CountAction : TreeAction
    {
        public override string Name => "toy.count";
        public override bool IsLong => true;

        public override async Task<Json> ExecuteAsync(ActionRun run, CancellationToken cancellation)
        {
            var found = await run.CallAsync("scene_query", new Json { ["name"] = run.Arguments["name"] });
            run.Set("count", found["total"]);
            return Editor.OnMainThread;
        }
    }

    public sealed class SayAction : TreeAction
    {
        public override string Name => "toy.say";

        public override Task<Json> ExecuteAsync(ActionRun run, CancellationToken cancellation)
        {
            Console.WriteLine($"{(string)run.Arguments["words"]} in {run.World}");
            return Task.FromResult<Json>(true);
        }
    }

    public sealed class IdleAction : TreeAction
    {
        public override string Name => "toy.idle";
        public override bool IsLong => true;

        public override async Task<Json> ExecuteAsync(ActionRun run, CancellationToken cancellation)
        {
            Console.WriteLine("idling");
            await Task.WhenAny(Task.Delay(Timeout.Infinite, cancellation));
            Console.WriteLine("roused");
            return Json.Null;
        }
    }
}
