using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using PieHost.Running;

namespace PieHost
{
    /// <summary>
    /// The Runner's own conversation, or a character's from <see cref="Runner.Character"/>. It gets a session when it
    /// first needs one. No method waits, and every event is raised inside <see cref="Runner.Poll"/>.
    /// </summary>
    public partial class Conversation
    {
        readonly Runner runner;
        readonly SessionDriver driver;
        readonly Dictionary<string, DeclaredTool> tools = new Dictionary<string, DeclaredTool>();

        internal Conversation(RunnerState state, string name, string[] hostTools, Runner runner)
        {
            State = state;
            Name = name;
            this.runner = runner ?? (Runner)this;
            driver = new SessionDriver(state, this, hostTools);
            voice = new VoiceDriver(state, driver, speech => Raise(OnSpeech, speech));
            state.Background.Enqueue(() => state.Tools.Drivers.Add(driver));
        }

        /// <summary>A character's name. The Runner's is <c>main</c>.</summary>
        public string Name { get; }

        internal RunnerState State { get; }
        internal bool IsClosed { get; private set; }

        /// <summary>Starts a turn. If one is running, this one fails with SESSION_TURN_ACTIVE.</summary>
        /// <param name="content">What the model reads.</param>
        /// <param name="displayContent">What the player is shown instead.</param>
        /// <param name="clientTurnId">An id of your own. One that the session has had starts nothing.</param>
        /// <param name="choose">The turn makes exactly one call, of one of these, and ends.</param>
        /// <returns>The turn's id, as <see cref="OnTurnFinished"/> gives it.</returns>
        public string SendChatMessage(
            string content, string displayContent = null, string clientTurnId = null,
            IEnumerable<LegalAction> choose = null)
        {
            CheckOpen();
            var id = clientTurnId ?? NewId();
            var message = new Json { ["text"] = content, ["displayContent"] = displayContent, ["clientTurnId"] = id };
            var legal = choose?.Select(action => action.ToWire()).ToArray();
            var (attended, output) = (OnAttention != null, speaksReplies ? Output(nameof(SpeakReplies)) : null);
            if (!unfinished.Contains(id)) unfinished.Add(id);
            State.Background.Enqueue(() => driver.Expect(id));
            Do(() => driver.SendAsync(message.WithoutNulls(), legal, async () =>
            {
                if (attended) await driver.HoldAsync("person_attend", new Json());
                else driver.Release("person_attend");
                await voice.SpeakRepliesAsync(output);
            }));
            return id;
        }

        /// <summary>
        /// Stops the running turn, and any that has not reached the host. No more of their tools are run.
        /// </summary>
        public void Abort() => Abort(disconnect: false);

        internal void Abort(bool disconnect)
        {
            aborted.UnionWith(unfinished);
            if (Status.ClientTurnId != null) aborted.Add(Status.ClientTurnId);
            State.Background.Enqueue(driver.WithdrawUnsent);
            Do(() => driver.AbortAsync(disconnect));
        }

        /// <summary>Tells the agent something, without starting a turn. The player is not shown it.</summary>
        public void AddContext(string text)
        {
            if (RequireOwner(nameof(AddContext))) Do(() => driver.AddContextAsync(text));
        }

        /// <summary>Says who the agent is. It follows the role's system prompt.</summary>
        public void SetPersona(string persona)
        {
            if (!RequireOwner(nameof(SetPersona))) return;
            State.Background.Enqueue(() => driver.Persona = persona ?? "");
            Do(driver.DescribeAsync);
        }

        /// <summary>Offers a <see cref="GameTool"/> or any other tool, in the place of any with its id.</summary>
        /// <exception cref="PieException">It cannot be offered, and the message says why.</exception>
        public void AddTool(ToolBase tool)
        {
            var declared = new DeclaredTool(tool);
            if (!RequireOwner(nameof(AddTool))) return;
            tools[declared.Name] = declared;
            ToolsChanged();
        }

        /// <summary>From now on it is not run, even for a call that is on its way.</summary>
        public void RemoveTool(string id)
        {
            if (tools.Remove(id)) ToolsChanged();
        }

        void ToolsChanged()
        {
            var now = new Dictionary<string, DeclaredTool>(tools);
            State.Background.Enqueue(() => driver.SetTools(now));
            Do(driver.DescribeAsync);
        }

        /// <summary>Aborts the running turn, and leaves the session for an empty one.</summary>
        /// <returns>The request's id, for which <see cref="OnSessionBindingResult"/> is raised exactly once.</returns>
        public string NewSession(string requestId = null) => Bind(requestId, null, null);

        /// <summary>As <see cref="NewSession"/>, for an earlier session: at its end, or at a saved position.</summary>
        public string ResumeSession(string sessionId, string position = null, string requestId = null)
        {
            if (sessionId == null) throw new ArgumentNullException(nameof(sessionId));
            return Bind(requestId, sessionId, position == "" ? null : position); // Unity saves a null text as "".
        }

        string Bind(string id, string sessionId, string position)
        {
            CheckOpen();
            LeaveSession();
            var number = binding;
            Do(() => driver.BindAsync(number, sessionId, position));
            return requestId = id ?? NewId();
        }

        // What is still on its way from that session will be dropped, so its turns and its request are ended here.
        void LeaveSession()
        {
            State.Background.Enqueue(driver.BeginLeaving);
            Silence(leaving: true);
            foreach (var id in unfinished)
            {
                var turn = Turn.Dropped(SessionId, id);
                State.Pump.Post(() => Raise(OnTurnFinished, turn));
            }
            if (requestId != null)
            {
                var error = new PieException("SUPERSEDED", "A later request took the place of this one.");
                var result = new SessionBinding(requestId, null, error);
                State.Pump.Post(() => Raise(OnSessionBindingResult, result));
            }
            binding++;
            (SessionId, requestId, Title, Status) = (null, null, "", TimelineStatus.Idle);
            items = new List<TimelineItem>();
            unfinished.Clear();
            aborted.Clear();
        }

        /// <summary>
        /// Answers the questions that <see cref="OnAttention"/> gave, by their ids. The rest are skipped.
        /// </summary>
        public void Answer(string attentionId, IEnumerable<KeyValuePair<string, string>> answers)
        {
            var given = new Json();
            foreach (var answer in answers) given[answer.Key] = answer.Value ?? "";
            Spawn(() => driver.ReplyAsync(
                "question_answer", new Json { ["questionId"] = attentionId, ["answers"] = given }));
        }

        /// <summary>Allows or refuses the call that <see cref="OnAttention"/> gave.</summary>
        public void Confirm(string attentionId, bool allow) => Spawn(() => driver.ReplyAsync(
            "confirmation_answer", new Json { ["confirmationId"] = attentionId, ["allow"] = allow }));

        /// <summary>
        /// Aborts its turn and withdraws its tools, for good. Another conversation can resume its session.
        /// </summary>
        public virtual void Close()
        {
            if (IsClosed) return;
            LeaveSession();
            CancelRecording();
            tools.Clear();
            Do(() => driver.LeaveAsync(voice.SettleAsync)); // An open recording would block the next game's.
            IsClosed = true;
        }

        // The number is the binding under which its own session made the call, or null if another caller did.
        internal void Called(int? number, DeclaredTool tool, IncomingCall call)
        {
            if (IsStale(number, call)) return; // The kernel's cancel gets the answer.
            if (tools.TryGetValue(tool.Name, out var now) && now.Tool == tool.Tool)
                State.Pump.Answer(call, _ => RunAsync(number, tool.Tool, call));
            else
                call.TryRefuse(new PieException("NOT_RUN", $"Not run: the game no longer offers {tool.Name}."));
        }

        async Task<Json> RunAsync(int? number, ToolBase tool, IncomingCall call)
        {
            try
            {
                return await ToolProtocol.RunAsync(tool, call);
            }
            finally
            {
                // The answer follows what the tool changed, so that the model's next request has that.
                // It cannot follow an abort, which waits for this very answer.
                if (number != null && !IsStale(number, call)) await driver.Queue.DrainAsync().ConfigureAwait(false);
            }
        }

        bool IsStale(int? number, IncomingCall call) =>
            number != null && (number != binding || aborted.Contains((string)call.Stamp["turn"]));

        private protected bool RequireOwner(string what)
        {
            if (State.IsOwner) return true;
            var error = new PieException(
                "FORBIDDEN",
                $"{what} needs the host's owner, and this Runner has a player's token. Do it on the server.");
            State.Pump.Post(() => Failed(error));
            return false;
        }

        private protected void CheckOpen()
        {
            if (IsClosed)
                throw new InvalidOperationException($"The conversation \"{Name}\" has been closed. Make a new one.");
        }

        void Do(Func<Task> work)
        {
            if (!IsClosed) driver.Queue.Add(work);
        }

        void Spawn(Func<Task> work) => State.Background.Enqueue(() => BackgroundThread.Spawn(work, driver.Report));

        static string NewId() => Guid.NewGuid().ToString("N");
    }
}
