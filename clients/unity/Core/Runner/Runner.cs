using System;
using System.Collections.Generic;
using System.Linq;
using PieHost.Running;

namespace PieHost
{
    /// <summary>
    /// The agent inside a game: the main conversation, and all that concerns the whole game. Call <see cref="Poll"/>
    /// once a frame, and use it only on that thread. A failure comes to <see cref="Conversation.OnError"/>.
    /// </summary>
    public sealed class Runner : Conversation, IDisposable
    {
        readonly List<Conversation> characters = new List<Conversation>();
        bool paused;

        /// <summary>Finds the host of a project's folder, or starts one that ends with the game.</summary>
        /// <param name="workspace">The project's folder. It is made if need be.</param>
        /// <param name="state">It takes the place of <c>~/.pie</c>, for sessions, logs and <c>models.json</c>.</param>
        /// <param name="role">The role that its sessions run under.</param>
        /// <param name="user">Whose sessions they are, within that role.</param>
        /// <param name="workers">For a host that it starts. By default, those of <c>pie.toml</c>.</param>
        /// <param name="command">The <c>piehost</c> program: a path, or a name on PATH.</param>
        public Runner(
            string workspace, string state = null, string role = "player", string user = null,
            IEnumerable<string> workers = null, string command = "piehost")
            : this(new RunnerState(
                new LocalHost(workspace, state, workers, command),
                new Json { ["role"] = role, ["user"] = role == RunnerState.Owner ? null : user }.WithoutNulls()))
        {
        }

        /// <summary>
        /// Joins a host on a server, with a player's rights. What needs the owner fails with FORBIDDEN.
        /// </summary>
        /// <param name="address">Its WebSocket, such as <c>wss://game.example/ws</c>.</param>
        /// <param name="token">From <c>piehost token</c> or <c>token_create</c>.</param>
        public Runner(Uri address, string token) : this(new RunnerState(new RemoteHost(address, token), null)) { }

        Runner(RunnerState shared) : base(shared, "main", null, null) => shared.Start(Failed, Log);

        /// <summary>
        /// The host's notices, exceptions in handlers and tools, and errors that nobody handles.
        /// With no handler they go to standard error.
        /// </summary>
        public event Action<string> OnLog;

        /// <summary>A host is there. There is no need to wait for that: what is sent meanwhile is kept.</summary>
        public bool IsConnected => State.Connection.IsAttached;

        /// <summary>Raises the events and runs the tools that are waiting.</summary>
        /// <param name="budget">In seconds. What is left then waits for the next poll. Nothing is cut short.</param>
        public void Poll(double budget = 0.001) =>
            State.Pump.Run(TimeSpan.FromTicks((long)(Math.Min(budget, int.MaxValue) * TimeSpan.TicksPerSecond)));

        /// <summary>Another conversation, which has only the tools that it is given.</summary>
        /// <param name="name">What errors call it.</param>
        /// <param name="persona">As for <see cref="Conversation.SetPersona"/>.</param>
        /// <param name="tools">As for <see cref="Conversation.AddTool"/>.</param>
        /// <param name="hostTools">Which of its role's tools it has too: names, in which * is any text.</param>
        public Conversation Character(
            string name, string persona = "", IEnumerable<ToolBase> tools = null, IEnumerable<string> hostTools = null)
        {
            CheckOpen();
            var character = new Conversation(State, name, hostTools?.ToArray() ?? Array.Empty<string>(), this);
            characters.RemoveAll(each => each.IsClosed);
            characters.Add(character);
            if (hostTools != null) RequireOwner("Character with hostTools");
            if (!string.IsNullOrEmpty(persona)) character.SetPersona(persona);
            foreach (var tool in tools ?? Array.Empty<ToolBase>()) character.AddTool(tool);
            return character;
        }

        /// <summary>This Runner or one of its characters. Null if the call came from elsewhere.</summary>
        public Conversation CallerOf(ToolCall call) => (string)call.Stamp["session"] is { } session
            ? characters.Prepend(this).FirstOrDefault(each => each.SessionId == session)
            : null;

        /// <summary>
        /// Chooses the model for the whole host. Each new kernel is told again, and nothing is saved.
        /// </summary>
        public void SetConfig(string apiKey = null, string provider = null, string model = null, string baseUrl = null)
        {
            var config =
                new Json { ["apiKey"] = apiKey, ["provider"] = provider, ["model"] = model, ["baseUrl"] = baseUrl };
            if (RequireOwner(nameof(SetConfig))) State.Background.Enqueue(() => State.Configure(config.WithoutNulls()));
        }

        /// <summary>Adds or replaces a skill, given the text of its SKILL.md. Turns sent after this have it.</summary>
        public void InstallSkill(string name, string content)
        {
            var skill = new Json { ["name"] = name, ["content"] = content };
            if (RequireOwner(nameof(InstallSkill))) State.Background.Enqueue(() => State.Install(skill));
        }

        /// <summary>Goes on with a newer token of the same player, before or after the old one expires.</summary>
        /// <exception cref="InvalidOperationException">It was not made with a token.</exception>
        public void RenewToken(string token)
        {
            if (State.Host is not RemoteHost remote)
                throw new InvalidOperationException("This Runner finds its host's token by itself.");
            remote.Renew(token);
            State.Background.Enqueue(() => State.Connection.UpdateHello(new Json { ["token"] = token }));
        }

        /// <summary>
        /// Aborts every turn, recording and speech, and closes the connections to the model. It needs no further poll.
        /// Later sends are held until <see cref="Unpause"/>.
        /// </summary>
        public void Pause()
        {
            if (paused) return; // A second pause must not drop the sends that the first is holding.
            paused = true;
            State.Background.Enqueue(() => State.SetPaused(true));
            foreach (var conversation in characters.Prepend(this))
            {
                conversation.Abort(disconnect: true);
                conversation.CancelRecording();
                conversation.StopSpeaking();
            }
        }

        /// <summary>Lets the sends that were held go.</summary>
        public void Unpause()
        {
            paused = false;
            State.Background.Enqueue(() => State.SetPaused(false));
        }

        /// <summary>
        /// Closes every conversation and leaves the host, without waiting. One that it started stops.
        /// </summary>
        public override void Close()
        {
            foreach (var character in characters) character.Close();
            base.Close();
            State.Background.Enqueue(State.Close);
        }

        /// <summary>
        /// As <see cref="Close"/>, but it waits until that is done. It is the one method that blocks.
        /// </summary>
        public void Dispose()
        {
            Close();
            State.Background.WaitForEnd();
        }

        internal void Log(string line)
        {
            try
            {
                (OnLog ?? Console.Error.WriteLine)(line);
            }
            catch (Exception error) // Left to the pump, it would be logged to the same handler.
            {
                Console.Error.WriteLine(error);
            }
        }
    }
}
