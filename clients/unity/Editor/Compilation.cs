using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using UnityEditor;
using UnityEditor.Compilation;

namespace PieHost
{
    /// <summary>
    /// Importing what changed, and the compiler's errors. Scripts are not reloaded while there are any.
    /// </summary>
    static class Compilation
    {
        const int MaxErrors = 50;
        static readonly Dictionary<string, CompilerMessage[]> Messages = new();

        [InitializeOnLoadMethod]
        static void Install() =>
            CompilationPipeline.assemblyCompilationFinished += (assembly, messages) => Messages[assembly] = messages;

        public static async Task<Json> RefreshAsync(CancellationToken cancellation)
        {
            AssetDatabase.Refresh();
            do await Task.Delay(100, cancellation);
            while (EditorApplication.isCompiling || EditorApplication.isUpdating);
            var errors = Messages.Values.SelectMany(each => each).Where(each => each.type == CompilerMessageType.Error);
            return new Json
            {
                ["compiled"] = !EditorUtility.scriptCompilationFailed,
                ["errors"] = Json.Array(errors.Select(each => each.message).Take(MaxErrors)),
            };
        }
    }
}
