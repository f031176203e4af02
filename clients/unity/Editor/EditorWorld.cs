using UnityEditor;
using UnityEditor.SceneManagement;
using UnityEngine;

namespace PieHost
{
    /// <summary>The scenes that are open in the editor, outside play mode.</summary>
    sealed class EditorWorld : UnityWorld
    {
        public EditorWorld(WorldMemory memory) : base(memory) { }

        static bool Playing => EditorApplication.isPlaying || EditorApplication.isPlayingOrWillChangePlaymode;

        public override double Seconds => EditorApplication.timeSinceStartup;

        public override string Unavailable => Playing
            ? "Unity is in play mode, so the level is out of reach. Use the world \"play\", or stop the game."
            : null;

        protected override void Hide(GameObject trash) => trash.hideFlags = HideFlags.HideAndDontSave;

        // A prefab instance is saved through its handle, so a destroyed one would otherwise be back on reopening.
        public override void SetFlags(GameObject item, HideFlags flags)
        {
            item.hideFlags = flags;
            if (PrefabUtility.IsOutermostPrefabInstanceRoot(item))
                PrefabUtility.GetPrefabInstanceHandle(item).hideFlags = flags;
        }

        // Marking a scene throws in play mode, where tools run too.
        public override void MarkChanged()
        {
            if (!Playing) EditorSceneManager.MarkAllScenesDirty();
        }

        public override void MarkChanged(GameObject item)
        {
            if (Playing) return;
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
