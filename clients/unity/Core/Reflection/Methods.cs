using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;

namespace PieHost
{
    /// <summary>The overloads of one method, bound to their owner.</summary>
    sealed class Methods
    {
        readonly object owner;
        readonly List<MethodInfo> overloads;

        public Methods(object owner, IEnumerable<MethodInfo> overloads)
        {
            this.owner = owner;
            this.overloads = overloads.OrderBy(method => method.GetParameters().Length)
                .ThenBy(method => method.MetadataToken).ToList();
        }

        /// <summary>Calls the shortest one that the arguments fit.</summary>
        public object Call(IReadOnlyList<Json> args, string path)
        {
            var mismatch = "";
            foreach (var method in overloads)
            {
                var parameters = method.GetParameters();
                if (args.Count > parameters.Length || parameters.Skip(args.Count).Any(each => !each.IsOptional))
                    continue;
                object[] values;
                try
                {
                    values = parameters.Select((each, at) =>
                        at < args.Count
                            ? PlainValues.FromJson(args[at], each.ParameterType, each.Name)
                            : Type.Missing).ToArray();
                }
                catch (PieException error)
                {
                    mismatch = $" {error.Message}";
                    continue;
                }
                return method.Invoke(owner, values);
            }
            throw new PieException(
                "RUNTIME_CALL_FAILED", $"The arguments do not fit \"{path}\", which is {this}.{mismatch}");
        }

        public override string ToString() => string.Join(" or ", overloads.Take(10).Select(Signature));

        static string Signature(MethodInfo method)
        {
            var parameters = method.GetParameters().Select(each => $"{each.ParameterType.Name} {each.Name}");
            return $"{method.Name}({string.Join(", ", parameters)})";
        }
    }
}
