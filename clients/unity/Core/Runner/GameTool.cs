using System;
using System.Collections.Generic;
using System.ComponentModel;
using System.Linq;
using System.Reflection;
using System.Threading;
using System.Threading.Tasks;

namespace PieHost
{
    /// <summary>
    /// A method or a lambda as a tool. Its parameters and their Description attributes give the schema.
    /// </summary>
    public sealed class GameTool : ToolBase
    {
        const string Plain = "text, numbers, booleans, enums, structs of public fields, lists of those, or Json";

        readonly Delegate function;
        readonly ParameterInfo[] parameters;

        /// <param name="id">Up to 64 of a-z, 0-9 and _.</param>
        /// <param name="description">What it does and when to use it, for a model.</param>
        /// <param name="function">
        /// It takes and returns text, numbers, booleans, enums, structs of public fields, lists of those, or Json.
        /// It may also take the ToolCall and the CancellationToken, and return nothing, a Task or a Task of Json.
        /// </param>
        /// <param name="risk">At High and above, the player is asked first.</param>
        /// <exception cref="ArgumentException">The function takes or returns something else.</exception>
        public GameTool(string id, string description, Delegate function, ToolRiskLevel risk = ToolRiskLevel.Low)
        {
            (Id, Description, RiskLevel, this.function) = (id, description, risk, function);
            parameters = function.Method.GetParameters();
            var result = function.Method.ReturnType;
            if (!IsData(result) && result != typeof(void) && result != typeof(Task) && result != typeof(Task<Json>))
                throw new ArgumentException($"{id} returns a {result.Name}. Use {Plain}.");
            var named = parameters.Where(each => each.ParameterType != typeof(ToolCall))
                .Where(each => each.ParameterType != typeof(CancellationToken)).ToList();
            if (named.Find(each => !IsData(each.ParameterType)) is { } wrong)
                throw new ArgumentException($"{id} takes {wrong.Name} as a {wrong.ParameterType.Name}. Use {Plain}.");
            ParametersSchema = ObjectSchema(named.Select(each =>
                (each.Name, each.ParameterType, each.GetCustomAttribute<DescriptionAttribute>(), !each.IsOptional)));
        }

        /// <inheritdoc/>
        public override string Id { get; }

        /// <inheritdoc/>
        public override string Description { get; }

        /// <inheritdoc/>
        public override Json ParametersSchema { get; }

        /// <inheritdoc/>
        public override ToolRiskLevel RiskLevel { get; }

        /// <inheritdoc/>
        public override async Task<Json> ExecuteAsync(ToolCall call, CancellationToken cancellation)
        {
            object ValueOf(ParameterInfo parameter)
            {
                var (type, given) = (parameter.ParameterType, call.Arguments[parameter.Name]);
                if (type == typeof(ToolCall)) return call;
                if (type == typeof(CancellationToken)) return cancellation;
                if (given.IsNull && parameter.IsOptional) return parameter.DefaultValue;
                return type == typeof(Json) ? given : PlainValues.FromJson(given, type, parameter.Name);
            }

            var result = function.DynamicInvoke(parameters.Select(ValueOf).ToArray());
            if (result is not Task task) return result as Json ?? PlainValues.ToJson(result);
            await task;
            return task is Task<Json> finished ? finished.Result : Json.Null;
        }

        static bool IsData(Type type) => type == typeof(Json) || PlainValues.IsPlain(type);

        static Json SchemaOf(Type type)
        {
            if (type == typeof(Json)) return new Json();
            if (type.IsEnum) return new Json { ["type"] = "string", ["enum"] = Json.Array(Enum.GetNames(type)) };
            if (PlainValues.ItemType(type) is { } item)
                return new Json { ["type"] = "array", ["items"] = SchemaOf(item) };
            return Type.GetTypeCode(type) switch
            {
                TypeCode.String => new Json { ["type"] = "string" },
                TypeCode.Boolean => new Json { ["type"] = "boolean" },
                TypeCode.Single or TypeCode.Double or TypeCode.Decimal => new Json { ["type"] = "number" },
                TypeCode.Object => ObjectSchema(type.GetFields(BindingFlags.Instance | BindingFlags.Public).Select(
                    each => (each.Name, each.FieldType, each.GetCustomAttribute<DescriptionAttribute>(), true))),
                _ => new Json { ["type"] = "integer" },
            };
        }

        static Json ObjectSchema(IEnumerable<(string Name, Type Type, DescriptionAttribute About, bool Needed)> members)
        {
            var (properties, required) = (new Json(), new List<string>());
            foreach (var (name, type, about, needed) in members)
            {
                properties[name] = SchemaOf(type);
                if (about != null) properties[name]["description"] = about.Description;
                if (needed) required.Add(name);
            }
            return new Json
            {
                ["type"] = "object",
                ["properties"] = properties,
                ["required"] = Json.Array(required),
                ["additionalProperties"] = false,
            };
        }
    }
}
