using System;
using System.Collections.Generic;
using System.Reflection;

namespace PieHost
{
    /// <summary>A failed call: a stable code, and a sentence that says what was wrong and what to do.</summary>
    public sealed class PieException : Exception
    {
        public PieException(string code, string message, Json details = null) : base(message)
        {
            Code = code;
            Details = details ?? Json.Null;
        }

        public string Code { get; }
        public Json Details { get; }

        internal static PieException Invalid(string message) => new PieException("INVALID_ARGUMENTS", message);

        internal static PieException NoSuchField(string where, string field, IEnumerable<string> known) =>
            Invalid($"{where}: there is no field \"{MessageText.Clip(field)}\".{MessageText.Hint(field, known)}");

        internal static PieException FromWire(Json body) =>
            new PieException((string)body["code"], (string)body["message"], body["details"]);

        /// <summary>Any exception, as its caller is told of it.</summary>
        internal static PieException From(Exception error) => error switch
        {
            PieException known => known,
            TargetInvocationException { InnerException: { } inner } => From(inner),
            OperationCanceledException _ => new PieException("CANCELLED", "The call was cancelled."),
            _ => new PieException("INTERNAL", $"{error.GetType().Name}: {error.Message}"),
        };

        internal Json ToWire() => new Json { ["code"] = Code, ["message"] = Message, ["details"] = Details };
    }
}
