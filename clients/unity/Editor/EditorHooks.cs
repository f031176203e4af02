using System;
using System.IO;
using System.Linq;
using UnityEditor;
using UnityEditor.SceneManagement;
using UnityEngine;
using Object = UnityEngine.Object;

namespace PieHost
{
    /// <summary>Keeps the editor attached as the authored world, and as the play world while its game runs.</summary>
    static class EditorHooks
    {
        const string MenuPath = "Tools/Pie Host/Attach";

        static EditorWorld level;
        static Attachment editor, game;
        static bool started;

        static string Project => Path.GetDirectoryName(Application.dataPath);
        static string WantedKey => $"PieHost.Attach {Project}";
        static EditorMemory Memory => EditorMemory.instance;

        static bool Wanted
        {
            get => EditorPrefs.GetBool(WantedKey, true);
            set => EditorPrefs.SetBool(WantedKey, value);
        }

        [InitializeOnLoadMethod]
        static void Install()
        {
            if (AssetDatabase.IsAssetImportWorkerProcess()) return;
            EditorApplication.update += Update;
            EditorApplication.playModeStateChanged += OnPlayMode;
            EditorApplication.quitting += Close;
            AssemblyReloadEvents.beforeAssemblyReload += Close;
            EditorSceneManager.sceneOpened += (_, mode) => BeginEpochIf(mode == OpenSceneMode.Single);
            EditorSceneManager.newSceneCreated += (_, _, mode) => BeginEpochIf(mode == NewSceneMode.Single);
        }

        [MenuItem(MenuPath)]
        static void Toggle()
        {
            Wanted = !Wanted;
            if (Wanted) Attach();
            else Detach();
        }

        [MenuItem(MenuPath, true)]
        static bool ShowState()
        {
            Menu.SetChecked(MenuPath, Wanted);
            return true;
        }

        // It attaches from here, since the scenes are not yet loaded when the editor first runs Install.
        static void Update()
        {
            if (!started)
            {
                started = true;
                if (Wanted) Attach();
            }
            editor?.Update();
            game?.Update();
        }

        static void Attach()
        {
            if (Memory.authored.savedAt == 0) Memory.authored.savedAt = LastSaved();
            editor = Open(level = new EditorWorld(Memory.authored), Attachment.Authored);
            editor.OfferClasses();
            editor.OfferLog("editor", Application.consoleLogPath);
            editor.OfferRefresh(Compilation.RefreshAsync);
            editor.Start();
            if (EditorApplication.isPlaying) AttachGame();
        }

        static void AttachGame()
        {
            if (editor == null || game != null) return;
            game = Open(new UnityWorld(Memory.play), Attachment.Play);
            game.Start();
        }

        static Attachment Open(IEngine engine, string world)
        {
            var journal = Path.Combine(Project, "Library", "PieHost", $"{world}.jsonl");
            var attachment = new Attachment(engine, world, Project, journal, Debug.LogException);
            attachment.Refused += why =>
            {
                if (why.Code != "HOST_NOT_FOUND") Debug.LogWarning($"Pie Host: {why.Message}");
                if (why.Code == "CLAIM_RELEASED" && world == Attachment.Authored) Toggle();
            };
            return attachment;
        }

        static void Detach()
        {
            game?.Detach();
            editor?.Detach();
            editor = game = null;
        }

        static void Close()
        {
            game?.Dispose();
            editor?.Dispose();
        }

        static void OnPlayMode(PlayModeStateChange change)
        {
            if (change == PlayModeStateChange.ExitingEditMode) Memory.play = new WorldMemory();
            if (change == PlayModeStateChange.EnteredPlayMode) AttachGame();
            if (change != PlayModeStateChange.ExitingPlayMode) return;
            game?.Detach();
            game = null;
        }

        static void BeginEpochIf(bool replaced)
        {
            if (!replaced) return;
            if (Memory.authored.trash) Object.DestroyImmediate(Memory.authored.trash);
            Memory.authored = new WorldMemory { savedAt = LastSaved() };
            if (editor == null) return;
            level.Memory = Memory.authored;
            editor.Reclaim();
        }

        // Leaving a scene that was just saved loses nothing, so the latest save of any scene counts.
        static double LastSaved() => AssetDatabase.FindAssets("t:Scene", new[] { "Assets" })
            .Select(guid => new DateTimeOffset(File.GetLastWriteTimeUtc(AssetDatabase.GUIDToAssetPath(guid))))
            .Select(time => time.ToUnixTimeMilliseconds() / 1000.0).DefaultIfEmpty().Max();
    }
}
