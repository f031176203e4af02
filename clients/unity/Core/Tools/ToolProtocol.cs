using System;
using System.Text.RegularExpressions;
using System.Threading.Tasks;

namespace PieHost
{
    /// <summary>A tool class as the host sees it.</summary>
    static class ToolProtocol
    {
        /// <summary>Its capability. What would make the host refuse a whole <c>hello</c> throws here.</summary>
        public static Json Declare(ToolBase tool)
        {
            if (!Regex.IsMatch(tool.Id ?? "", @"\A[a-z0-9_]{1,64}\z"))
                throw Unusable($"Its Id is \"{tool.Id}\". Use up to 64 of a-z, 0-9 and _.");
            if (string.IsNullOrWhiteSpace(tool.Description)) throw Unusable("Give it a Description.");
            if (tool.ParametersSchema is not { Kind: JsonKind.Object } schema)
                throw Unusable("Its ParametersSchema must be a JSON object.");
            if (tool.TimeoutSeconds < 0) throw Unusable("Its TimeoutSeconds must be 0 or more.");
            return new Json
            {
                ["name"] = tool.Id,
                ["displayName"] = tool.DisplayName,
                ["description"] = tool.Description,
                ["inputSchema"] = schema,
                ["category"] = WireName(tool.Category),
                ["risk"] = WireName(tool.RiskLevel),
                // Left out, it follows each call's own risk, which a preview can raise.
                ["requiresConfirmation"] = tool.RequiresConfirmation == tool.RiskLevel >= ToolRiskLevel.High
                    ? Json.Null
                    : tool.RequiresConfirmation,
                ["enabledByDefault"] = tool.DefaultEnabled,
                ["readOnly"] = tool.ReadOnly,
                ["undoable"] = tool.SupportsUndo,
                ["prepares"] = !tool.ReadOnly,
                ["timeoutSeconds"] = tool.TimeoutSeconds,
                ["dependsOn"] = Json.Array(tool.DependsOn ?? Array.Empty<string>()),
                ["recommendedNext"] = Json.Array(tool.RecommendedNext ?? Array.Empty<string>()),
            }.WithoutNulls();
        }

        /// <summary>Validates the call, and then runs it or answers its <c>prepare</c> step.</summary>
        public static async Task<Json> RunAsync(ToolBase tool, IncomingCall incoming, Action<string, Json> keep = null)
        {
            var call = new ToolCall(incoming, keep);
            if (tool.Validate(call) is { } problem) throw PieException.Invalid(problem);
            if (incoming.Step != "prepare") return await tool.ExecuteAsync(call, incoming.Cancellation) ?? Json.Null;
            if (tool.Preview(call) is not { } preview) return Json.Null;
            var risk = preview.RiskLevel is { } level ? WireName(level) : null;
            return new Json { ["summary"] = preview.Summary, ["diff"] = preview.Diff, ["risk"] = risk };
        }

        static string WireName(Enum value) => Enum.IsDefined(value.GetType(), value)
            ? Regex.Replace(value.ToString(), "(?<=.)[A-Z]", "_$0").ToLowerInvariant()
            : throw Unusable($"{value} is not a {value.GetType().Name}.");

        static PieException Unusable(string why) => new PieException("INVALID_CAPABILITY", why);
    }
}
