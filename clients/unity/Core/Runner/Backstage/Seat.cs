using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace PieHost.Running
{
    /// <summary>The background half of a conversation: it holds a session, and sends to it.</summary>
    sealed class Seat
    {
        readonly Crew crew;
        readonly Line line;
        readonly Conversation conversation;
        readonly string[] hostTools;
        readonly HashSet<string> unsent = new HashSet<string>();
        readonly Dictionary<string, CancellationTokenSource> standing =
            new Dictionary<string, CancellationTokenSource>();
        int binding;
        int leaving; // How many orders to leave its session are yet to be carried out.
        Json told;

        /// <param name="hostTools">With null, it has all of its role's.</param>
        public Seat(Crew crew, Conversation conversation, string[] hostTools)
        {
            (this.crew, line, this.conversation, this.hostTools) = (crew, crew.Line, conversation, hostTools);
            Lane = new Lane(crew.Backstage, Report);
        }

        public Lane Lane { get; }
        public string SessionId { get; private set; }
        public string Persona { get; set; } = "";
        public Dictionary<string, DeclaredTool> Tools { get; private set; } = new Dictionary<string, DeclaredTool>();

        public void Report(PieException error) => crew.Pump.Post(() => conversation.Failed(error));

        public void HandOver(DeclaredTool tool, IncomingCall call, bool own)
        {
            var number = own ? binding : (int?)null;
            crew.Pump.Post(() => conversation.Called(number, tool, call));
        }

        public void SetTools(Dictionary<string, DeclaredTool> tools)
        {
            Tools = tools;
            line.SetUpAgain();
        }

        public void Expect(string turnId) => unsent.Add(turnId);

        public void WithdrawUnsent()
        {
            unsent.Clear();
            crew.Backstage.Announce();
        }

        /// <summary>A bind or a leave is on its way.</summary>
        public void GiveNotice()
        {
            leaving++;
            WithdrawUnsent();
        }

        /// <summary>With no id, a new session.</summary>
        public async Task BindAsync(int number, string sessionId, string position)
        {
            await LeaveSessionAsync();
            binding = number;
            try
            {
                await OpenAsync(sessionId, position);
                var bound = SessionId;
                crew.Pump.Post(() => conversation.Bound(number, bound, null));
            }
            catch (PieException error)
            {
                crew.Pump.Post(() => conversation.Bound(number, null, error));
            }
        }

        /// <param name="prepare">What to do once there is a session, and before the turn begins.</param>
        public async Task SendAsync(Json message, Json[] choose, Func<Task> prepare)
        {
            var (id, attempts) = ((string)message["clientTurnId"], 0);
            async Task<Json> Send(CancellationToken kernel)
            {
                await TellCharacterAsync(kernel);
                if (choose != null) message["choose"] = Json.Array(choose.Select(AsTheHostKnowsIt));
                attempts++;
                return await (choose == null
                    ? AsPlayerAsync("chat_send", InSession(message), kernel)
                    : line.AskAsync("chat_send", InSession(message), kernel)); // Only the game may force a choice.
            }

            await crew.Backstage.Until(() => !unsent.Contains(id) || (line.IsReady && !crew.IsPaused));
            Turn over = null;
            try
            {
                if (unsent.Contains(id) && SessionId == null) await OpenAsync(null, null);
                if (unsent.Contains(id)) await Backstage.Reporting(prepare, Report);
                if (!unsent.Contains(id)) over = Turn.Dropped(SessionId, id);
                else if (await line.Attempt(Send) is var turn && !turn["outcome"].IsNull) over = new Turn(turn);
            }
            catch (PieException error)
            {
                (over, attempts) = (Turn.Dropped(SessionId, id, error), 0);
            }
            unsent.Remove(id);
            // If an earlier attempt began it, the timeline tells of its end, after its items.
            if (over != null) crew.Pump.Post(() => conversation.Answered(over, quietly: attempts > 1));
        }

        /// <summary>For a turn that is running. A later one is told when it is sent.</summary>
        public async Task DescribeAsync()
        {
            if (SessionId != null && line.IsConnected) await line.Attempt(TellCharacterAsync);
        }

        public async Task AddContextAsync(string text)
        {
            if (SessionId == null) await OpenAsync(null, null);
            var once = new Json { ["key"] = Guid.NewGuid().ToString("N") };
            await line.Attempt(
                kernel => line.AskAsync("chat_add_context", InSession(new Json { ["text"] = text }), kernel, once));
        }

        public Task ReplyAsync(string name, Json answer) => line.Attempt(kernel => AsPlayerAsync(name, answer, kernel));

        public async Task AbortAsync(bool disconnect)
        {
            if (SessionId != null) await ReplyAsync("chat_abort", InSession(new Json { ["disconnect"] = disconnect }));
        }

        /// <summary>
        /// Keeps a call open with one kernel after another, and returns when the first has reported progress.
        /// </summary>
        public async Task HoldAsync(string name, Json arguments, Action<Json> onProgress = null)
        {
            if (standing.ContainsKey(name)) return;
            var (holds, wanted) = (new TaskCompletionSource<bool>(), InSession(arguments));
            Stand(name, async stop =>
            {
                void Progress(Json progress)
                {
                    if (!stop.IsCancellationRequested) onProgress?.Invoke(progress);
                    holds.TrySetResult(true);
                }

                try
                {
                    await line.Attempt(kernel => line.AskAsync(name, wanted, kernel, onProgress: Progress), stop);
                }
                finally
                {
                    if (!stop.IsCancellationRequested) Release(name); // So that the next turn tries again.
                    holds.TrySetResult(false);
                }
            });
            await holds.Task;
        }

        public void Release(string name)
        {
            if (standing.TryGetValue(name, out var stop) && standing.Remove(name)) stop.Cancel();
        }

        /// <param name="settle">What else must be done before the Runner may hang up.</param>
        public async Task LeaveAsync(Func<Task> settle)
        {
            await LeaveSessionAsync();
            await settle();
            crew.Toolbox.Seats.Remove(this);
            line.SetUpAgain();
        }

        async Task LeaveSessionAsync()
        {
            await Backstage.Reporting(() => AbortAsync(disconnect: false), Report);
            foreach (var name in standing.Keys.ToArray()) Release(name);
            SessionId = null;
            leaving--;
            crew.Backstage.Announce();
        }

        async Task OpenAsync(string sessionId, string position)
        {
            var (name, wanted) = sessionId == null
                ? ("session_new", new Json { ["preferPlay"] = true })
                : ("session_resume", new Json { ["sessionId"] = sessionId, ["position"] = position });
            wanted["makeCurrent"] = false;
            if (sessionId != null) await WaitUntilFreeAsync(sessionId);
            var first = await line.Attempt(async kernel =>
            {
                var opened = await AsPlayerAsync(name, wanted.WithoutNulls(), kernel);
                return await AsPlayerAsync("timeline_read", new Json { ["sessionId"] = opened["sessionId"] }, kernel);
            });
            await WaitUntilFreeAsync((string)first["sessionId"]); // Two may have asked for it in the same moment.
            (SessionId, told) = ((string)first["sessionId"], null);
            var follower = new Follower(crew.Pump, conversation, binding);
            Stand("timeline_read", stop => follower.FollowAsync(first, ReadAsync, Report, stop));
        }

        // A session has one persona and one set of tools, and a conversation that leaves it aborts its turn.
        async Task WaitUntilFreeAsync(string sessionId)
        {
            var holders = crew.Toolbox.Seats.Where(each => each.SessionId == sessionId);
            await crew.Backstage.Until(() => holders.All(each => each.leaving == 0));
            if (holders.Any())
                throw new PieException(
                    "SESSION_LOCKED", "Another of the game's conversations has this session. Close that one first.");
        }

        Task<Json> ReadAsync(Json wanted, CancellationToken stop) =>
            line.Attempt(kernel => AsPlayerAsync("timeline_read", InSession(wanted), kernel), stop);

        /// <summary>Runs it for as long as the session is held, or until its name is released.</summary>
        void Stand(string name, Func<CancellationToken, Task> work)
        {
            var stop = standing[name] = new CancellationTokenSource();
            Backstage.Spawn(() => work(stop.Token), Report);
        }

        async Task<Json> TellCharacterAsync(CancellationToken kernel)
        {
            if (!crew.IsOwner) return null;
            var others = hostTools ?? await crew.Toolbox.ToolsOfRoleAsync(crew.Stamp, kernel);
            var names = Tools.Keys.Select(NameInHost).Concat(others);
            var character = new Json { ["persona"] = Persona, ["tools"] = Json.Array(names) };
            if (character.Equals(told)) return told;
            told = null;
            await line.AskAsync("character_set", InSession(character), kernel);
            return told = character;
        }

        string NameInHost(string name) =>
            (name != null && Tools.TryGetValue(name, out var tool) ? crew.Toolbox.NameInHost(tool) : null) ?? name;

        Json AsTheHostKnowsIt(Json action) => action.With(new Json { ["tool"] = NameInHost((string)action["tool"]) });

        Json InSession(Json arguments) => arguments.With(new Json { ["sessionId"] = SessionId });

        Task<Json> AsPlayerAsync(string name, Json arguments, CancellationToken kernel) =>
            line.AskAsync(name, arguments, kernel, new Json { ["stamp"] = crew.Stamp });
    }
}
