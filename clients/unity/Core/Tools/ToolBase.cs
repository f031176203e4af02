using System;
using System.Threading;
using System.Threading.Tasks;

namespace PieHost
{
    public enum ToolCategory
    {
        General, ProjectRead, CodeGeneration, CodeEditing, Compilation, SceneOperation, AssetOperation, Debugging,
        System,
    }

    /// <summary>At High and above, a model needs a person's yes.</summary>
    public enum ToolRiskLevel { Low, Medium, High, Critical }

    /// <summary>A tool for the agent. Its methods run on the main thread, and come back to it after an await.</summary>
    public abstract class ToolBase
    {
        /// <summary>Up to 64 of a-z, 0-9 and _.</summary>
        public abstract string Id { get; }

        /// <summary>What it does and when to use it, for a model.</summary>
        public abstract string Description { get; }

        /// <summary>By default, it is made from the id.</summary>
        public virtual string DisplayName => "";

        /// <summary>A JSON Schema of type <c>object</c>. The host checks each call's arguments against it.</summary>
        public virtual Json ParametersSchema => new Json { ["type"] = "object", ["properties"] = new Json() };

        public virtual ToolCategory Category => ToolCategory.General;
        public virtual ToolRiskLevel RiskLevel => ToolRiskLevel.Low;
        public virtual bool RequiresConfirmation => RiskLevel >= ToolRiskLevel.High;
        public virtual bool DefaultEnabled => true;

        /// <summary>It changes nothing, so a call that a reload interrupts is simply made again.</summary>
        public virtual bool ReadOnly => false;

        /// <summary>It calls <see cref="ToolCall.Keep"/>, or makes its changes by nested calls.</summary>
        public virtual bool SupportsUndo => false;

        /// <summary>0 is no limit.</summary>
        public virtual double TimeoutSeconds => 30;

        public virtual string[] DependsOn => Array.Empty<string>();
        public virtual string[] RecommendedNext => Array.Empty<string>();

        /// <summary>What is wrong with arguments that fit the schema, or null.</summary>
        public virtual string Validate(ToolCall call) => null;

        /// <summary>What the call is about to do, for the person who is asked. It must change nothing.</summary>
        public virtual ToolPreview Preview(ToolCall call) => null;

        /// <summary>It fails by throwing. A <see cref="PieException"/> keeps its code.</summary>
        public abstract Task<Json> ExecuteAsync(ToolCall call, CancellationToken cancellation);

        /// <summary>
        /// Puts back what a call kept. Scripts may have been reloaded since, so fields cannot be used.
        /// </summary>
        public virtual Task UndoAsync(Json kept) => throw new NotSupportedException($"{Id} has no UndoAsync.");
    }

    /// <summary>What a call is about to do, for the person who is asked.</summary>
    public sealed class ToolPreview
    {
        public ToolPreview(string summary) => Summary = summary;

        public string Summary { get; }
        public string Diff { get; set; }

        /// <summary>This call's, if it is above its tool's.</summary>
        public ToolRiskLevel? RiskLevel { get; set; }
    }
}
