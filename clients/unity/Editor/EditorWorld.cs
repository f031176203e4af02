using UnityEditor;
using UnityEditor.SceneManagement;
using UnityEngine;

namespace PieHost
{
    /// <summary>The scenes that are open in the editor, outside play mode.</summary>
    sealed class EditorWorld : UnityWorld
    {
        public EditorWorld(WorldMemory memory) : base(memory) { }

        public override double Seconds => EditorApplication.timeSinceStartup;

        public override string Unavailable => EditorApplication.isPlaying || EditorApplication.isPlayingOrWillChangePlaymode
            ? "Unity is in play mode, where the saved level cannot be reached. Use the world \"play\", or stop the game."
            : null;

        protected override void Hide(GameObject shelf) => shelf.hideFlags = HideFlags.HideAndDontSave;

        public override void MarkChanged(GameObject item)
        {
            if (item.scene.IsValid()) EditorSceneManager.MarkSceneDirty(item.scene);
            if (!PrefabUtility.IsPartOfPrefabInstance(item)) return;
            PrefabUtility.RecordPrefabInstancePropertyModifications(item);
            foreach (var component in item.GetComponents<Component>())
            {
                if (component) PrefabUtility.RecordPrefabInstancePropertyModifications(component);
            }
        }
    }
}
