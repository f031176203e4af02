using System;
using System.IO;
using UnityEngine;

namespace PieHost
{
    /// <summary>Makes a development build the play world of the project that PIE_PROJECT names.</summary>
    [AddComponentMenu("")]
    sealed class BuiltGame : MonoBehaviour
    {
        Attachment attachment;

        [RuntimeInitializeOnLoadMethod]
        static void Attach()
        {
            var project = Environment.GetEnvironmentVariable("PIE_PROJECT");
            if (Application.isEditor || !Debug.isDebugBuild || string.IsNullOrEmpty(project)) return;
            var journal = Path.Combine(Application.temporaryCachePath, "PieHost", "play.jsonl");
            var attachment = new Attachment(
                new UnityWorld(new WorldMemory()), Attachment.Play, project, journal, Debug.LogException);
            attachment.Refused += why => Debug.LogWarning($"Pie Host: {why.Message}");
            attachment.OfferClasses();
            attachment.OfferLog("player", Application.consoleLogPath);
            attachment.Start();
            var holder = new GameObject("Pie Host") { hideFlags = HideFlags.HideInHierarchy };
            DontDestroyOnLoad(holder);
            holder.AddComponent<BuiltGame>().attachment = attachment;
            Application.runInBackground = true; // Whoever talks to the agent is in another window.
        }

        void Update() => attachment.Update();

        void OnDestroy() => attachment.Detach();
    }
}
