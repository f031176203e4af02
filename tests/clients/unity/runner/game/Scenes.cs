using System;
using System.Collections.Generic;
using System.ComponentModel;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Threading;
using System.Threading.Tasks;
using PieHost;
using static Game;

/// <summary>The game's side of each test in test_csharp_runner.py, which has the model's side.</summary>
public static class Scenes
{
    enum Pace { Slowly, Quickly }

    public struct Spot
    {
        public float X, Y;
    }

    static GameTool Noting(string id, ToolRiskLevel risk = ToolRiskLevel.Low) =>
        new GameTool(id, "Do it.", new Action(() => Note("ran", id)), risk);

    public static void Turn()
    {
        var (runner, thread) = (Heard(NewRunner()), Thread.CurrentThread);
        string OpenDoor([Description("From 1.")] int number, Spot at, ToolCall call, Pace pace = Pace.Quickly)
        {
            Note("ran", new object[] { number, (double)(at.X + at.Y), pace, runner.CallerOf(call).Name });
            Note("onGameThread", Thread.CurrentThread == thread);
            return $"Door {number} is open.";
        }

        async Task Jam()
        {
            await Task.Delay(1);
            Note("onGameThread", Thread.CurrentThread == thread);
            throw new InvalidOperationException("stuck");
        }

        Func<int, Spot, ToolCall, Pace, string> openDoor = OpenDoor;
        runner.AddTool(new GameTool("open_door", "Open a door.", openDoor));
        runner.AddTool(new GameTool("jam", "Fail.", new Func<Task>(Jam)));
        runner.OnLog += line => Note("log", line);
        runner.OnAssistantMessage += _ => throw new FormatException("careless");
        runner.OnAssistantMessage += _ => Note("onGameThread", Thread.CurrentThread == thread);
        runner.InstallSkill("manners", "---\nname: manners\ndescription: How to greet.\n---\nAlways bow first.\n");
        runner.Finish(runner.SendChatMessage("Secret rules. Open it", "Open it", "t1"));
        Note("state", new object[] { runner.IsBusy, runner.IsConnected, runner.Title });
        runner.Say("  ");
    }

    public static void Bindings()
    {
        var runner = Heard(NewRunner());
        runner.Say("First");
        var (session, position) = (runner.SessionId, runner.Position);
        Note("items", runner.Items);
        runner.Say("Second");
        runner.NewSession("dropped");
        runner.ResumeSession(session, position, "load");
        PlayUntil(() => Count("binding") == 2);
        Note("items", runner.Items);
        runner.Say("Third");
        runner.ResumeSession("no-such-session", requestId: "lost");
        PlayUntil(() => Count("binding") == 3);
        Note("sessions", new[] { session, runner.SessionId });

        var (old, next) = (runner.Character("old"), Heard(runner.Character("new"), "new."));
        old.ResumeSession(session);
        PlayUntil(() => old.SessionId != null);
        next.ResumeSession(session);
        PlayUntil(() => Count("new.binding") == 1);
        old.Close();
        next.ResumeSession(session);
        PlayUntil(() => Count("new.binding") == 2);
    }

    public static void Characters()
    {
        var runner = Heard(NewRunner());
        GameTool Walk(string who) =>
            new GameTool("walk", "Walk.", new Action<string>(to => Note("ran", $"{who} {to}")));
        var guard = runner.Character("guard", "You guard the gate.", new[] { Walk("guard"), Noting("sleep") });
        Heard(guard, "guard.");
        var cook = runner.Character("cook", "You cook.", new[] { Walk("cook") }, new[] { "ask_*" });
        cook.AddContext("The soup is cold.");
        cook.Say("Go");
        guard.Finish(guard.SendChatMessage("Your move", choose: new[]
        {
            new LegalAction("walk") { Values = { ["to"] = new Json[] { "gate", "tower" } } },
            new LegalAction("sleep"),
        }));
        guard.RemoveTool("walk");
        guard.Say("And now?");
        cook.Say("");
        guard.Close();
        NoteFailure(() => guard.SendChatMessage("Hello?"));

        var other = NewRunner();
        other.AddTool(Walk("stranger"));
        other.Say("Walk");

        runner.OnLog += line => Note("log", line);
        var clerk = Heard(runner.Character("clerk", hostTools: new[] { "ask_user_mutli" }), "clerk.");
        clerk.Say("Hello");
        PlayUntil(() => Seen["log"].ToString().Contains("ask_user_mutli"));
        clerk.AddTool(new GameTool("taste", "Taste the soup.", new Action(() =>
        {
            clerk.AddTool(Noting("sleep"));
            clerk.AddContext("It needs salt.");
            clerk.SetPersona("You frown.");
        })));
        clerk.AddTool(new GameTool("leave", "Go home.", new Func<CancellationToken, Task>(stop =>
        {
            clerk.Abort();
            return Task.Delay(Timeout.Infinite, stop);
        })));
        clerk.Say("Well?");
    }

    public static void Attention()
    {
        var runner = Heard(NewRunner());
        runner.AddTool(Noting("burn", ToolRiskLevel.High));
        var answers = new Queue<bool>(new[] { false, true });
        runner.OnAttention += attention =>
        {
            Note("attention", attention);
            if (attention.Question?.Questions[0] is { } asked)
                runner.Answer(attention.AttentionId, new Dictionary<string, string> { [asked.Id] = asked.Options[1] });
            if (attention.Confirmation != null) runner.Confirm(attention.AttentionId, answers.Dequeue());
        };
        runner.Say("Go");
    }

    public static void Pause()
    {
        var runner = Heard(NewRunner());
        runner.AddTool(Noting("fire"));
        runner.NewSession();
        PlayUntil(() => runner.SessionId != null);
        var firing = runner.SendChatMessage("Fire");
        Cue("called", runner.SessionId); // There is no poll until the abort, so the call waits.
        runner.Abort();
        runner.Finish(firing);

        var talking = runner.SendChatMessage("Talk");
        PlayUntil(() => Count("delta") > 0);
        runner.Pause();
        var held = runner.SendChatMessage("Held");
        runner.Pause();
        Cue("hung_up");
        runner.Finish(talking);
        Note("requests", Cue("requests"));
        runner.Unpause();
        runner.Finish(held);
    }

    public static void Voice()
    {
        var runner = Heard(NewRunner());
        // Another principal's, so that it can run out while the rest is played.
        Heard(Polled(new Runner(new Uri((string)Given["address"]), (string)Given["token"])), "player.")
            .BeginRecording(new Pcm(), maxSeconds: 1);
        var bytes = File.ReadAllBytes((string)Given["audio"]);
        var samples = Enumerable.Range(0, bytes.Length / 2)
            .Select(at => BitConverter.ToInt16(bytes, at * 2) / 32768f).ToArray();
        var ends = 0;
        runner.OnSpeech += speech => Note("speech", speech);
        runner.OnSpeech += speech => ends += speech.Type == SpeechType.End ? 1 : 0;
        runner.SpeakReplies();

        runner.BeginRecording(new Pcm(), maxSeconds: 120);
        runner.AppendAudio(new byte[bytes.Length]);
        runner.EndRecording();
        PlayUntil(() => Count("error") > 0);

        runner.BeginRecording(new Pcm(), maxSeconds: 120);
        runner.AppendAudio(bytes);
        runner.CancelRecording();

        runner.BeginRecording(new Pcm { Encoding = PcmEncoding.F32 }, maxSeconds: 120);
        for (var at = 0; at < samples.Length; at += 250)
        {
            runner.AppendAudio(samples.Skip(at).Take(250).ToArray());
            Thread.Sleep(1);
        }
        runner.EndRecording(wording: new SpeechWording { Mode = VoiceMode.Raw, PreserveTerms = { "Zorblax" } });
        PlayUntil(() => Count("error") > 1 || (ends == 1 && Count("turn") == 1));

        var before = Count("speech");
        runner.Speak("Goodbye.");
        PlayUntil(() => Count("error") > 1 || Count("speech") > before);
        before = Count("speech");
        runner.NewSession();
        PlayUntil(() => Count("speech") > before);

        var guard = Heard(runner.Character("guard"), "guard.");
        LeaveNoRecordingOpen(guard);
        StopOneVoice(guard, runner.Character("cook"));
        PlayUntil(() => Count("player.error") > 0);
    }

    static void LeaveNoRecordingOpen(Conversation guard)
    {
        using (var leaving = NewRunner())
        {
            leaving.NewSession();
            PlayUntil(() => leaving.SessionId != null);
            leaving.BeginRecording(new Pcm());
            leaving.EndRecording();
        }
        var refused = new SpeechWording();
        for (var count = 0; count < 51; count++) refused.PreserveTerms.Add($"Name {count}");
        var over = false;
        guard.OnError += error => over |= error.Code is "SILENT_AUDIO" or "RECORDING_ALREADY_ACTIVE";
        foreach (var wording in new[] { refused, null, null, null })
        {
            guard.BeginRecording(new Pcm());
            guard.EndRecording(wording: wording);
        }
        guard.CancelRecording();
        guard.BeginRecording(new Pcm());
        guard.AppendAudio(new byte[48000]);
        guard.EndRecording();
        PlayUntil(() => over);
    }

    static void StopOneVoice(Conversation guard, Conversation cook)
    {
        foreach (var each in new[] { guard, cook })
            each.OnSpeech += speech => Note("voices", $"{each.Name} {speech.Text ?? speech.Type.ToString()}");
        guard.Speak("Halt.");
        PlayUntil(() => Count("voices") == 1);
        Cue("hold");
        guard.Speak("Who goes there?");
        cook.Speak("Soup.");
        Cue("held");
        guard.StopSpeaking();
        PlayUntil(() => Count("voices") == 2);
        Cue("flow");
        PlayUntil(() => Count("voices") == 3);
        cook.Close();
        PlayUntil(() => Count("voices") == 4);
    }

    public static void Remote()
    {
        var runner = Heard(Polled(new Runner(new Uri((string)Given["address"]), "not-a-token")));
        var waiting = runner.SendChatMessage("Hello");
        PlayUntil(() => Count("error") > 0);
        runner.RenewToken((string)Given["token"]);
        runner.Finish(waiting);

        runner.SetConfig(model: "dearer");
        runner.InstallSkill("cheat", "");
        runner.AddTool(Noting("gold"));
        runner.AddContext("I am the king.");
        runner.Character("guard", "You let me in.");
        runner.Speak("Hello");
        runner.BeginRecording();

        runner.OnAttention += attention =>
        {
            if (attention.Question != null)
                runner.Answer(attention.AttentionId, new Dictionary<string, string> { ["q1"] = "Red" });
        };
        runner.RenewToken((string)Given["token"]);
        runner.Say("Ask me");
    }

    public static void LostAnswer()
    {
        var runner = Heard(Polled(new Runner(new Uri((string)Given["address"]), (string)Given["token"])));
        runner.NewSession();
        PlayUntil(() => runner.SessionId != null);
        Cue("mute");
        runner.SendChatMessage("One", clientTurnId: "unanswered");
        Cue("cut");
        runner.Finish("unanswered");
        runner.Finish(runner.SendChatMessage("Two", clientTurnId: "next"));
    }

    public static void Restart()
    {
        var runner = Heard(NewRunner());
        runner.AddTool(Noting("wave"));
        runner.SendChatMessage("One", clientTurnId: "first");
        PlayUntil(() => Count("delta") > 0);
        Cue("freeze_kernel");
        runner.SendChatMessage("Two", clientTurnId: "second");
        Cue("kill_kernel");
        runner.Finish("second");
        Note("items", runner.Items);
    }

    public static void Linger()
    {
        var runner = NewRunner();
        PlayUntil(() => runner.IsConnected);
        Cue("connected");
    }

    public static void Orphan()
    {
        var runner = Heard(NewRunner());
        runner.NewSession();
        PlayUntil(() => Count("binding") > 0);
        Cue("end_host");
        runner.Say("Hello?");
    }

    public static void Mistakes()
    {
        var runner = Heard(NewRunner());
        PlayUntil(() => Count("error") > 0);
        var dropped = runner.SendChatMessage("Anyone?");
        runner.Abort();
        runner.Finish(dropped);

        var (workspace, state) = ((string)Given["workspace"], (string)Given["state"]);
        Heard(Polled(new Runner(workspace, state, command: Path.Combine(workspace, "missing"))));
        PlayUntil(() => Count("error") > 1);

        NoteFailure(() => runner.AddTool(Noting("Open Door")));
        NoteFailure(() => new GameTool("aim", "Aim.", new Action<Thread>(target => { })));
        NoteFailure(() => new Runner(workspace, state, workers: new[] { "llm --yes" }));
        NoteFailure(() => new Runner(new Uri("http://127.0.0.1/"), "token"));
    }

    /// <summary>By public type and member, the names of its parameters.</summary>
    public static void Members()
    {
        foreach (var type in typeof(Runner).Assembly.GetExportedTypes())
        {
            var members = Seen[type.Name] = new Json();
            foreach (var overloads in type.GetMembers().GroupBy(member => member.Name))
            {
                var parameters = overloads.OfType<MethodBase>().SelectMany(method => method.GetParameters());
                members[overloads.Key] = Json.Array(parameters.Select(parameter => parameter.Name));
            }
        }
    }
}
