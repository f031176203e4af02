using UnityEditor;

namespace PieHost
{
    /// <summary>It outlasts a reload of scripts, and ends with the editor, as unsaved work does.</summary>
    sealed class EditorMemory : ScriptableSingleton<EditorMemory>
    {
        public WorldMemory authored = new WorldMemory(), play = new WorldMemory();
    }
}
