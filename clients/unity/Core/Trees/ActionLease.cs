using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

namespace PieHost
{
    /// <summary>
    /// Offers the project's action classes to the tree worker, and again whenever that or the host restarts.
    /// </summary>
    sealed class ActionLease
    {
        static readonly Json EveryFrame = new Json { ["frame"] = true };

        readonly Link link;
        readonly Dictionary<string, TreeAction> actions = new Dictionary<string, TreeAction>();
        readonly List<Json> offers = new List<Json>();

        public ActionLease(Link link) => this.link = link;

        /// <summary>Returns why any class was left out.</summary>
        public List<string> Discover() => Types.Instantiate<TreeAction>(action =>
        {
            if (string.IsNullOrEmpty(action.Name)) throw PieException.Invalid("Give it a Name.");
            if (actions.TryGetValue(action.Name, out var first))
                throw new PieException("NAME_TAKEN", $"{first.GetType().FullName} has the Name \"{action.Name}\" too.");
            offers.Add(new Json
            {
                ["name"] = action.Name,
                ["description"] = action.Description,
                ["inputSchema"] = action.ParametersSchema,
                ["long"] = action.IsLong,
            }.WithoutNulls());
            actions[action.Name] = action;
        });

        /// <summary>Start it on the pump. It throws if the host refuses the actions themselves.</summary>
        /// <param name="world">Null is every world.</param>
        public async Task KeepAsync(string world, CancellationToken stopping)
        {
            var offer = new Json { ["actions"] = Json.Array(offers), ["world"] = world };
            var changes = new Json { ["types"] = Json.Array("manifest_changed", "worker_changed") };
            while (offers.Count > 0 && !stopping.IsCancellationRequested)
            {
                try
                {
                    var cursor = (await link.CallAsync("events_read", changes, null, stopping))["cursor"];
                    if (await RegisterAsync(offer, stopping) is { } lease) await ServeAsync(lease, stopping);
                    else await link.CallAsync("events_read",
                        changes.With(new Json { ["cursor"] = cursor, ["waitSeconds"] = 600 }), null, stopping);
                }
                catch (PieException lost) when (lost.Code != "INVALID_CAPABILITY")
                {
                    await Task.Delay(TimeSpan.FromSeconds(0.5), stopping);
                }
            }
        }

        async Task<string> RegisterAsync(Json offer, CancellationToken stopping)
        {
            try
            {
                return (string)(await link.CallAsync("behavior_tree_actions_register", offer, null, stopping))["lease"];
            }
            catch (PieException error) when (error.Code == "UNKNOWN_CAPABILITY")
            {
                return null;
            }
            catch (PieException error) when (error.Code == "INVALID_ARGUMENTS")
            {
                throw new PieException("INVALID_CAPABILITY", $"The host refused the tree actions. {error.Message}");
            }
        }

        async Task ServeAsync(string lease, CancellationToken stopping)
        {
            var running = new Dictionary<long, CancellationTokenSource>();
            var results = new List<Json>();
            try
            {
                while (true)
                {
                    var request = new Json { ["lease"] = lease, ["results"] = Json.Array(results) };
                    var batch = await link.CallAsync("behavior_tree_actions_next", request, EveryFrame, stopping);
                    results.Clear();
                    foreach (var id in batch["cancels"].Items)
                    {
                        if (running.TryGetValue((long)id, out var cancelled)) cancelled.Cancel();
                    }
                    foreach (var start in batch["starts"].Items)
                    {
                        var cancellation = running[(long)start["id"]] = new CancellationTokenSource();
                        var action = actions[(string)start["action"]];
                        var run = new ActionRun(
                            link, start, batch["stamps"][(int)start["stamp"].Or(0)], cancellation.Token);
                        var performing = PerformAsync(action, run, start["id"], cancellation.Token);
                        if (action.IsLong && !performing.IsCompleted)
                        {
                            results.Add(new Json { ["id"] = start["id"], ["status"] = "running" });
                            _ = ReportAsync(performing, cancellation.Token);
                        }
                        else results.Add(await EndAsync(performing));
                    }
                }
            }
            finally
            {
                foreach (var cancellation in new List<CancellationTokenSource>(running.Values)) cancellation.Cancel();
            }

            async Task<Json> EndAsync(Task<Json> performing)
            {
                var result = await performing;
                running.Remove((long)result["id"]);
                return result;
            }

            // If it fails the lease is lost, which the loop above finds out too.
            async Task ReportAsync(Task<Json> performing, CancellationToken cancellation)
            {
                var report = new Json { ["lease"] = lease, ["results"] = Json.Array(await EndAsync(performing)) };
                await link.CallAsync("behavior_tree_actions_report", report, EveryFrame, cancellation);
            }
        }

        static async Task<Json> PerformAsync(TreeAction action, ActionRun run, Json id, CancellationToken cancellation)
        {
            try
            {
                var value = await action.ExecuteAsync(run, cancellation) ?? Json.Null;
                var status = value.Equals(false) ? "failure" : "success";
                return new Json
                {
                    ["id"] = id, ["status"] = status, ["result"] = value, ["blackboardUpdates"] = run.Updates,
                };
            }
            catch (Exception error)
            {
                return new Json { ["id"] = id, ["status"] = "failure", ["error"] = PieException.From(error).Message };
            }
        }
    }
}
