using UnityEngine;

namespace PieHost
{
    /// <summary>The <c>tags</c> and <c>data</c> that the agent gave an object.</summary>
    [AddComponentMenu(""), DisallowMultipleComponent]
    public sealed class PieNotes : MonoBehaviour
    {
        [SerializeField, HideInInspector] internal string text = "{}";

        /// <summary>An object with <c>tags</c> and <c>data</c>, where it has them.</summary>
        public Json Value => Json.Parse(text);
    }
}
