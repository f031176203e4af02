using UnityEditor;

namespace PieHost
{
    /// <summary>The editor's state. It outlasts a reload of scripts, and ends with the editor.</summary>
    sealed class EditorMemory : ScriptableSingleton<EditorMemory>
    {
        public WorldMemory authored = new WorldMemory(), play = new WorldMemory();
    }
}
