using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace PieHost.Running
{
    /// <summary>The background half of a conversation: it holds a session, and sends to it.</summary>
    sealed class SessionDriver
    {
        readonly RunnerState state;
        readonly HostConnection connection;
        readonly Conversation conversation;
        readonly string[] hostTools;
        readonly HashSet<string> unsent = new HashSet<string>();
        readonly Dictionary<string, CancellationTokenSource> longCalls =
            new Dictionary<string, CancellationTokenSource>();
        int binding;
        int leaving; // How many requests to leave its session are still queued.
        Json sentCharacter;

        /// <param name="hostTools">With null, it has all of its role's.</param>
        public SessionDriver(RunnerState state, Conversation conversation, string[] hostTools)
        {
            (this.state, this.conversation, this.hostTools) = (state, conversation, hostTools);
            (connection, Queue) = (state.Connection, new SerialQueue(state.Background, Report));
        }

        public SerialQueue Queue { get; }
        public string SessionId { get; private set; }
        public string Persona { get; set; } = "";
        public Dictionary<string, DeclaredTool> Tools { get; private set; } = new Dictionary<string, DeclaredTool>();

        public void Report(PieException error) => state.Pump.Post(() => conversation.Failed(error));

        public void Dispatch(DeclaredTool tool, IncomingCall call, bool own)
        {
            var number = own ? binding : (int?)null;
            state.Pump.Post(() => conversation.Called(number, tool, call));
        }

        public void SetTools(Dictionary<string, DeclaredTool> tools)
        {
            Tools = tools;
            connection.SetUpAgain();
        }

        public void Expect(string turnId) => unsent.Add(turnId);

        public void WithdrawUnsent()
        {
            unsent.Clear();
            state.Background.NotifyAll();
        }

        /// <summary>A bind or a leave is on its way.</summary>
        public void BeginLeaving()
        {
            leaving++;
            WithdrawUnsent();
        }

        /// <summary>Leaves its session for this one, or with no id for a new one.</summary>
        public async Task BindAsync(int number, string sessionId, string position)
        {
            await LeaveSessionAsync();
            binding = number;
            try
            {
                await OpenAsync(sessionId, position);
                var bound = SessionId;
                state.Pump.Post(() => conversation.Bound(number, bound, null));
            }
            catch (PieException error)
            {
                state.Pump.Post(() => conversation.Bound(number, null, error));
            }
        }

        /// <param name="prepare">What to do once there is a session, and before the turn begins.</param>
        public async Task SendAsync(Json message, Json[] choose, Func<Task> prepare)
        {
            var (id, attempts) = ((string)message["clientTurnId"], 0);
            async Task<Json> Send(CancellationToken kernel)
            {
                await SetCharacterAsync(kernel);
                if (choose != null) message["choose"] = Json.Array(choose.Select(WithHostToolName));
                attempts++;
                return await (choose == null
                    ? AsPlayerAsync("chat_send", InSession(message), kernel)
                    : connection.CallAsync("chat_send", InSession(message), kernel)); // Only the game forces a choice.
            }

            await state.Background.Until(() => !unsent.Contains(id) || (connection.IsReady && !state.IsPaused));
            Turn over = null;
            try
            {
                if (unsent.Contains(id) && SessionId == null) await OpenAsync(null, null);
                if (unsent.Contains(id)) await BackgroundThread.Reporting(prepare, Report);
                if (!unsent.Contains(id)) over = Turn.Dropped(SessionId, id);
                else if (await connection.Attempt(Send) is var turn && !turn["outcome"].IsNull) over = new Turn(turn);
            }
            catch (PieException error)
            {
                (over, attempts) = (Turn.Dropped(SessionId, id, error), 0);
            }
            unsent.Remove(id);
            // If an earlier attempt began it, the timeline tells of its end, after its items.
            if (over != null) state.Pump.Post(() => conversation.Answered(over, quietly: attempts > 1));
        }

        /// <summary>Sends the persona and tools, for a running turn. A later turn sends them itself.</summary>
        public async Task DescribeAsync()
        {
            if (SessionId != null && connection.IsConnected) await connection.Attempt(SetCharacterAsync);
        }

        public async Task AddContextAsync(string text)
        {
            if (SessionId == null) await OpenAsync(null, null);
            var once = new Json { ["key"] = Guid.NewGuid().ToString("N") };
            var context = new Json { ["text"] = text };
            await connection.Attempt(
                kernel => connection.CallAsync("chat_add_context", InSession(context), kernel, once));
        }

        public Task ReplyAsync(string name, Json answer) =>
            connection.Attempt(kernel => AsPlayerAsync(name, answer, kernel));

        public async Task AbortAsync(bool disconnect)
        {
            if (SessionId != null) await ReplyAsync("chat_abort", InSession(new Json { ["disconnect"] = disconnect }));
        }

        /// <summary>
        /// Keeps a call open with one kernel after another, and returns when the first has reported progress.
        /// </summary>
        public async Task HoldAsync(string name, Json arguments, Action<Json> onProgress = null)
        {
            if (longCalls.ContainsKey(name)) return;
            var (holds, wanted) = (new TaskCompletionSource<bool>(), InSession(arguments));
            RunWhileBound(name, async stop =>
            {
                void Progress(Json progress)
                {
                    if (!stop.IsCancellationRequested) onProgress?.Invoke(progress);
                    holds.TrySetResult(true);
                }

                try
                {
                    await connection.Attempt(
                        kernel => connection.CallAsync(name, wanted, kernel, onProgress: Progress), stop);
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
            if (longCalls.TryGetValue(name, out var stop) && longCalls.Remove(name)) stop.Cancel();
        }

        /// <param name="settle">What else must be done before the Runner may hang up.</param>
        public async Task LeaveAsync(Func<Task> settle)
        {
            await LeaveSessionAsync();
            await settle();
            state.Tools.Drivers.Remove(this);
            connection.SetUpAgain();
        }

        async Task LeaveSessionAsync()
        {
            await BackgroundThread.Reporting(() => AbortAsync(disconnect: false), Report);
            foreach (var name in longCalls.Keys.ToArray()) Release(name);
            SessionId = null;
            leaving--;
            state.Background.NotifyAll();
        }

        async Task OpenAsync(string sessionId, string position)
        {
            var (name, wanted) = sessionId == null
                ? ("session_new", new Json { ["preferPlay"] = true })
                : ("session_resume", new Json { ["sessionId"] = sessionId, ["position"] = position });
            wanted["makeCurrent"] = false;
            if (sessionId != null) await WaitUntilFreeAsync(sessionId);
            var first = await connection.Attempt(async kernel =>
            {
                var opened = await AsPlayerAsync(name, wanted.WithoutNulls(), kernel);
                return await AsPlayerAsync("timeline_read", new Json { ["sessionId"] = opened["sessionId"] }, kernel);
            });
            await WaitUntilFreeAsync((string)first["sessionId"]); // Two may have asked for it in the same moment.
            (SessionId, sentCharacter) = ((string)first["sessionId"], null);
            var follower = new TimelineFollower(state.Pump, conversation, binding);
            RunWhileBound("timeline_read", stop => follower.FollowAsync(first, ReadAsync, Report, stop));
        }

        // A session has one persona and one set of tools, and a conversation that leaves it aborts its turn.
        async Task WaitUntilFreeAsync(string sessionId)
        {
            var holders = state.Tools.Drivers.Where(each => each.SessionId == sessionId);
            await state.Background.Until(() => holders.All(each => each.leaving == 0));
            if (holders.Any())
                throw new PieException(
                    "SESSION_LOCKED", "Another of the game's conversations has this session. Close that one first.");
        }

        Task<Json> ReadAsync(Json wanted, CancellationToken stop) =>
            connection.Attempt(kernel => AsPlayerAsync("timeline_read", InSession(wanted), kernel), stop);

        /// <summary>Runs it for as long as the session is held, or until its name is released.</summary>
        void RunWhileBound(string name, Func<CancellationToken, Task> work)
        {
            var stop = longCalls[name] = new CancellationTokenSource();
            BackgroundThread.Spawn(() => work(stop.Token), Report);
        }

        async Task<Json> SetCharacterAsync(CancellationToken kernel)
        {
            if (!state.IsOwner) return null;
            var others = hostTools ?? await state.Tools.ToolsOfRoleAsync(state.Stamp, kernel);
            var names = Tools.Keys.Select(NameInHost).Concat(others);
            var character = new Json { ["persona"] = Persona, ["tools"] = Json.Array(names) };
            if (character.Equals(sentCharacter)) return sentCharacter;
            sentCharacter = null;
            await connection.CallAsync("character_set", InSession(character), kernel);
            return sentCharacter = character;
        }

        string NameInHost(string name) =>
            (name != null && Tools.TryGetValue(name, out var tool) ? state.Tools.NameInHost(tool) : null) ?? name;

        Json WithHostToolName(Json action) => action.With(new Json { ["tool"] = NameInHost((string)action["tool"]) });

        Json InSession(Json arguments) => arguments.With(new Json { ["sessionId"] = SessionId });

        Task<Json> AsPlayerAsync(string name, Json arguments, CancellationToken kernel) =>
            connection.CallAsync(name, arguments, kernel, new Json { ["stamp"] = state.Stamp });
    }
}
