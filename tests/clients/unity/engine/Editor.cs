using System;
using System.Collections.Concurrent;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using PieHost;

namespace Toy
{
    /// <summary>
    /// Stands in for Unity's editor in the working folder, and obeys the lines of its input. To reload scripts it saves
    /// what Unity would keep and exits, so that no managed state at all is left to the next process.
    /// </summary>
    static class Editor
    {
        const string Kept = "kept-across-reload.json", Log = "Editor.log";

        static readonly BlockingCollection<string> Commands = new();
        static Thread mainThread;
        static MemoryEngine level;
        static Attachment editor, game;
        static bool reloading;

        public static bool OnMainThread => Thread.CurrentThread == mainThread;

        public static void BeginReload()
        {
            editor.Dispose();
            reloading = true;
        }

        /// <summary>Holds the main thread until the next line of input.</summary>
        public static void Freeze()
        {
            Console.WriteLine("frozen");
            Commands.Take();
        }

        static void Main(string[] args)
        {
            var culture = (CultureInfo)CultureInfo.InvariantCulture.Clone();
            (culture.NumberFormat.NumberDecimalSeparator, culture.NumberFormat.NegativeSign) = (",", "\u2212");
            CultureInfo.DefaultThreadCurrentCulture = culture;
            try
            {
                if (args is { Length: 1 }) Echo();
                else Run();
            }
            catch (PieException error)
            {
                Console.WriteLine(error.Message);
            }
        }

        static void Echo()
        {
            while (Console.ReadLine() is { } line)
            {
                try
                {
                    Console.WriteLine(Json.Parse(line));
                }
                catch (FormatException error)
                {
                    Console.WriteLine(error.Message);
                }
            }
        }

        static void Run()
        {
            mainThread = Thread.CurrentThread;
            level = MemoryEngine.Load(File.Exists(Kept) ? File.ReadAllText(Kept) : null);
            File.Delete(Kept);
            editor = Open(level, Attachment.Authored);
            editor.OfferClasses();
            editor.OfferLog("editor", Path.GetFullPath(Log));
            editor.OfferRefresh(_ => Task.FromResult(new Json { ["compiled"] = OnMainThread }));
            editor.Start();
            new Thread(ReadCommands) { IsBackground = true }.Start();
            while (!reloading)
            {
                editor.Update();
                game?.Update();
                if (Commands.TryTake(out var command, 2)) Obey(command.Split(' '));
            }
            File.WriteAllText(Kept, level.Save());
        }

        static void ReadCommands()
        {
            while (Console.ReadLine() is { } line) Commands.Add(line);
            Environment.Exit(1);
        }

        static Attachment Open(MemoryEngine engine, string world)
        {
            var journal = Path.GetFullPath($"Library/{world}.jsonl");
            var attachment = new Attachment(
                engine, world, ".", journal, error => File.AppendAllText(Log, $"{error}\n"));
            attachment.Refused += why => Console.WriteLine(why.Code);
            attachment.Pump.Patience = TimeSpan.FromMinutes(1); // A loaded machine must not look like a busy engine.
            return attachment;
        }

        static void Obey(string[] words)
        {
            Node Named() => (Node)level.top.Subtree().First(each => each.Name == words[1]);
            switch (words[0])
            {
                case "patience":
                    editor.Pump.Patience = TimeSpan.FromMilliseconds(int.Parse(words[1]));
                    break;
                case "freeze":
                    Freeze();
                    break;
                case "reload":
                    BeginReload();
                    break;
                case "delete":
                    Named().MoveTo(null);
                    break;
                case "nudge":
                    Named().position.Z += 1;
                    break;
                case "save":
                    Console.WriteLine(level.unsaved ? "saved" : "nothing to save");
                    level.unsaved = false;
                    return;
                case "play":
                    (game = Open(MemoryEngine.Load(level.Save()), Attachment.Play)).Start();
                    level.unavailable = "Toy is in play mode.";
                    break;
                case "stop":
                    game.Detach();
                    (game, level.unavailable) = (null, null);
                    break;
                default:
                    throw new ArgumentException(words[0]);
            }
            Console.WriteLine($"did {words[0]}");
        }
    }
}
