using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;
using UnityEngine.SceneManagement;
using Object = UnityEngine.Object;

namespace PieHost
{
    /// <summary>The loaded scenes of a running game, for the core.</summary>
    class UnityWorld : IEngine
    {
        const string Metallic = "_Metallic", Emission = "_EmissionColor", Glows = "_EMISSION";
        static readonly string[] Smoothness = { "_Smoothness", "_Glossiness" }; // URP's, and the built-in pipeline's.

        public UnityWorld(WorldMemory memory) => Memory = memory;

        public WorldMemory Memory { get; set; }
        public string Name => $"Unity {Application.unityVersion}";
        public string Level => SceneManager.GetActiveScene().name is { Length: > 0 } name ? name : "Untitled";
        public string Epoch => Memory.epoch;
        public double SavedAt => Memory.savedAt;
        public Type ComponentBase => typeof(Component);
        public virtual string Unavailable => null;
        public virtual double Seconds => Time.timeAsDouble;

        // In a game, the trash's scene is the one that holds what DontDestroyOnLoad was given.
        public IEnumerable<IEngineObject> Roots => OpenScenes.Union(new[] { ((GameObject)Trash.Native).scene })
            .Where(scene => scene.isLoaded)
            .SelectMany(scene => scene.GetRootGameObjects())
            .Where(root => (root.hideFlags & HideFlags.HideInHierarchy) == 0)
            .Select(root => new UnityObject(this, root));

        public IEngineObject Trash
        {
            get
            {
                if (!Memory.trash)
                {
                    Memory.trash = new GameObject("Pie Host trash");
                    Memory.trash.SetActive(false);
                    Hide(Memory.trash);
                }
                return new UnityObject(this, Memory.trash);
            }
        }

        public static IEnumerable<Scene> OpenScenes =>
            Enumerable.Range(0, SceneManager.sceneCount).Select(SceneManager.GetSceneAt);

        protected virtual void Hide(GameObject trash)
        {
            trash.hideFlags = HideFlags.HideInHierarchy;
            Object.DontDestroyOnLoad(trash);
        }

        public virtual void MarkChanged() { }
        public virtual void MarkChanged(GameObject item) { }
        public virtual void SetFlags(GameObject item, HideFlags flags) => item.hideFlags = flags;

        public IEngineObject Create() => new UnityObject(this, new GameObject());

        public IEngineObject Duplicate(IEngineObject original)
        {
            var source = (GameObject)original.Native;
            return new UnityObject(this, Object.Instantiate(source, source.transform.parent, false));
        }

        public void Destroy(IEngineObject item) => Object.DestroyImmediate((GameObject)item.Native);

        public string HandleOf(Object asset) => $"#{Memory.NumberOf(asset)}";

        public T Find<T>(string handle) where T : Object => Memory[int.Parse(handle.Substring(1))] is T asset && asset
            ? asset
            : throw new PieException("UNDO_EXPIRED", $"Unity no longer has the {typeof(T).Name} that was there.");

        public Material MaterialOf(string handle) =>
            handle == null ? Primitives.DefaultMaterial : Find<Material>(handle);

        public Surface ReadMaterial(string handle)
        {
            var (material, surface) = (MaterialOf(handle), new Surface());
            if (material.HasProperty("_Color") || material.HasProperty("_BaseColor"))
                surface.Color = Channels(material.color);
            if (material.HasProperty(Metallic)) surface.Metallic = material.GetFloat(Metallic);
            if (Smoothness.FirstOrDefault(material.HasProperty) is { } gloss)
                surface.Roughness = 1 - material.GetFloat(gloss);
            if (material.IsKeywordEnabled(Glows)) surface.Emissive = Channels(material.GetColor(Emission));
            return surface;
        }

        public string DeriveMaterial(string handle, Surface surface)
        {
            var material =
                new Material(MaterialOf(handle)) { name = Colors.Hex(surface.Color), color = ToColor(surface.Color) };
            material.SetFloat(Metallic, (float)surface.Metallic);
            foreach (var gloss in Smoothness) material.SetFloat(gloss, 1 - (float)surface.Roughness);
            material.SetColor(Emission, ToColor(surface.Emissive));
            if (surface.Emissive.Take(3).Any(channel => channel > 0))
            {
                material.EnableKeyword(Glows);
                // The editor sets the keyword afresh from these flags whenever it validates the material.
                material.globalIlluminationFlags = MaterialGlobalIlluminationFlags.BakedEmissive;
            }
            return HandleOf(material);
        }

        public byte[] Render(RenderRequest request)
        {
            var camera = request.Camera == null
                ? TemporaryCamera(request)
                : ((GameObject)request.Camera.Native).GetComponent<Camera>();
            var (oldTarget, oldActive) = (camera.targetTexture, RenderTexture.active);
            var target = RenderTexture.GetTemporary(request.Width, request.Height, 24);
            var pixels = new Texture2D(request.Width, request.Height, TextureFormat.RGB24, false);
            try
            {
                camera.targetTexture = target;
                camera.Render();
                RenderTexture.active = target;
                pixels.ReadPixels(new Rect(0, 0, request.Width, request.Height), 0, 0);
                return pixels.EncodeToPNG();
            }
            finally
            {
                camera.targetTexture = oldTarget;
                RenderTexture.active = oldActive;
                RenderTexture.ReleaseTemporary(target);
                Object.DestroyImmediate(pixels);
                if (request.Camera == null) Object.DestroyImmediate(camera.gameObject);
            }
        }

        static Camera TemporaryCamera(RenderRequest request)
        {
            var camera =
                new GameObject("Pie Host camera") { hideFlags = HideFlags.HideAndDontSave }.AddComponent<Camera>();
            camera.transform.SetPositionAndRotation(request.Position.ToUnity(), request.Rotation.ToUnity());
            camera.fieldOfView = (float)request.FieldOfView;
            camera.nearClipPlane = (float)request.Near;
            camera.farClipPlane = (float)request.Far;
            return camera;
        }

        static double[] Channels(Color color) => new double[] { color.r, color.g, color.b, color.a };
        static Color ToColor(double[] rgba) =>
            new Color((float)rgba[0], (float)rgba[1], (float)rgba[2], (float)rgba[3]);
    }
}
