using UnityEngine;

namespace PieHost
{
    /// <summary>The <c>tags</c> and <c>data</c> that the agent gave an object.</summary>
    [AddComponentMenu(""), DisallowMultipleComponent]
    public sealed class PieNotes : MonoBehaviour
    {
        const int Version = 1;

        [SerializeField, HideInInspector] int version = Version;
        [SerializeField, HideInInspector] string text = "{}";

        internal string Text
        {
            get => Known().text;
            set => Known().text = value;
        }

        /// <summary>An object with <c>tags</c> and <c>data</c>, where it has them.</summary>
        public Json Value => Json.Parse(Text);

        PieNotes Known() => version <= Version ? this
            : throw new PieException("UNSUPPORTED_VERSION", $"A newer version edited {name}. Update this package.");
    }
}
