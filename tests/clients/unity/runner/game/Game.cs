using System;
using System.Collections;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Reflection;
using System.Threading;
using PieHost;

/// <summary>Plays one of the scenes, and prints what it saw for the test to judge.</summary>
static class Game
{
    static readonly List<Runner> Runners = new List<Runner>();

    public static Json Given { get; private set; }
    public static Json Seen { get; } = new Json();

    static void Main(string[] arguments)
    {
        Given = Json.Parse(arguments[1]);
        try
        {
            typeof(Scenes).GetMethod(arguments[0]).Invoke(null, null);
        }
        finally
        {
            Runners.ForEach(runner => runner.Dispose());
            Console.WriteLine(new Json { ["seen"] = Seen });
        }
    }

    public static Runner Polled(Runner runner)
    {
        Runners.Add(runner);
        return runner;
    }

    public static Runner NewRunner()
    {
        var runner = Polled(new Runner(
            (string)Given["workspace"], (string)Given["state"],
            workers: Given["workers"].Items.Select(name => (string)name), command: (string)Given["command"]));
        runner.SetConfig("not-a-key", "custom", "alpha", (string)Given["model"]);
        return runner;
    }

    /// <summary>Has the test do something, and gives its answer. The game stands still meanwhile.</summary>
    public static Json Cue(string name, params Json[] arguments)
    {
        Console.WriteLine(new Json { ["cue"] = name, ["arguments"] = Json.Array(arguments) });
        return Json.Parse(Console.ReadLine());
    }

    public static void PlayUntil(Func<bool> condition)
    {
        for (var spent = Stopwatch.StartNew(); !condition(); Thread.Sleep(2))
        {
            if (spent.Elapsed.TotalSeconds > 90) throw new TimeoutException("It never happened.");
            Runners.ForEach(runner => runner.Poll());
        }
    }

    public static void Note(string key, object value) => Seen[key] = Json.Array(Seen[key].Items.Append(Plain(value)));

    public static void NoteFailure(Action mistake)
    {
        try
        {
            mistake();
        }
        catch (Exception error)
        {
            Note("thrown", error.Message);
        }
    }

    public static int Count(string key) => Seen[key].Items.Count;

    /// <summary>Notes its events, but not those whose handlers change what the host does.</summary>
    public static T Heard<T>(T conversation, string prefix = "") where T : Conversation
    {
        conversation.OnAssistantDelta += news => Note(prefix + "delta", news);
        conversation.OnAssistantMessage += news => Note(prefix + "message", news);
        conversation.OnToolStart += news => Note(prefix + "toolStart", news);
        conversation.OnToolEnd += news => Note(prefix + "toolEnd", news);
        conversation.OnTimelineItemChanged += news => Note(prefix + "item", news);
        conversation.OnSessionChanged += news => Note(prefix + "snapshot", news);
        conversation.OnStatusChanged += news => Note(prefix + "status", news);
        conversation.OnTurnFinished += news => Note(prefix + "turn", news);
        conversation.OnSessionBindingResult += news => Note(prefix + "binding", news);
        conversation.OnTranscript += news => Note(prefix + "transcript", news);
        conversation.OnError += news => Note(prefix + "error", news);
        return conversation;
    }

    public static void Finish(this Conversation conversation, string turnId)
    {
        var finished = false;
        conversation.OnTurnFinished += turn => finished |= turn.ClientTurnId == turnId;
        PlayUntil(() => finished);
    }

    public static void Say(this Conversation conversation, string text) =>
        conversation.Finish(conversation.SendChatMessage(text));

    // It reads every property of a record, so one that misreads its JSON fails the scene.
    static Json Plain(object value)
    {
        switch (value)
        {
            case null: return Json.Null;
            case Json json: return json;
            case bool flag: return flag;
            case int or double: return Convert.ToDouble(value);
            case string or Enum: return value.ToString();
            case DateTimeOffset time: return time.ToUnixTimeMilliseconds();
            case byte[] bytes: return Convert.ToBase64String(bytes);
            case PieException error:
                return new Json { ["Code"] = error.Code, ["Message"] = error.Message, ["Details"] = error.Details };
            case IEnumerable items: return Json.Array(items.Cast<object>().Select(Plain));
        }
        var record = new Json();
        foreach (var property in value.GetType().GetProperties(BindingFlags.Public | BindingFlags.Instance))
            record[property.Name] = Plain(property.GetValue(value));
        return record;
    }
}
