using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;

namespace PieHost.Running
{
    /// <summary>
    /// Gives the game's tools names that are free in the host, and takes the calls that come for them. Tools that are
    /// declared alike share one capability, and the caller's session says whose tool runs.
    /// </summary>
    sealed class ToolRegistry
    {
        static readonly Regex RunnersName = new Regex("^game_[0-9a-f]{8}$"); // Of a peer, in any language.

        readonly HostConnection connection;
        readonly Action<PieException> report;
        readonly Dictionary<string, string> names = new Dictionary<string, string>(); // In the host, by capability.
        CancellationToken namedIn;

        public ToolRegistry(HostConnection connection, Action<PieException> report)
        {
            (this.connection, this.report) = (connection, report);
            connection.Called += Take;
        }

        /// <summary>The main conversation's is the first.</summary>
        public List<SessionDriver> Drivers { get; } = new List<SessionDriver>();

        public string NameInHost(DeclaredTool tool) => names.TryGetValue(tool.Capability, out var name) ? name : null;

        public async Task OfferAsync(CancellationToken kernel)
        {
            if (namedIn != kernel) names.Clear();
            namedIn = kernel;
            var wanted = Drivers.SelectMany(driver => driver.Tools.Values).ToLookup(tool => tool.Capability);
            var unwanted = names.Keys.Where(capability => !wanted.Contains(capability)).ToList();
            foreach (var capability in unwanted) names.Remove(capability);
            var unnamed = wanted.Select(alike => alike.First()).Where(tool => NameInHost(tool) == null).ToList();
            if (unwanted.Count == 0 && unnamed.Count == 0) return;
            do
            {
                foreach (var tool in unnamed) names[tool.Capability] = await FreeNameAsync(tool.Name, kernel);
                var named = names.Select(each => Json.Parse(each.Key).With(new Json { ["name"] = each.Value }));
                connection.UpdateHello(new Json { ["capabilities"] = Json.Array(named) });
                foreach (var tool in unnamed.ToArray())
                {
                    var owner = await OwnerOfAsync(NameInHost(tool), kernel);
                    if (owner == null) report(Refused(tool));
                    if (owner == null || owner == connection.Name) unnamed.Remove(tool);
                    else names.Remove(tool.Capability); // Another Runner took the name in the same moment.
                }
            }
            while (unnamed.Count > 0);
        }

        /// <summary>What a role's model may use, less the tools of this Runner and of others.</summary>
        public async Task<IEnumerable<string>> ToolsOfRoleAsync(Json stamp, CancellationToken kernel)
        {
            if ((string)stamp["role"] == RunnerState.Owner) return new[] { "*" };
            var wanted = new Json { ["usableBy"] = stamp.With(new Json { ["origin"] = "model" }) };
            return (await connection.CallAsync("manifest", wanted, kernel))["capabilities"].Items
                .Where(each => !RunnersName.IsMatch((string)each["owner"]))
                .Select(each => (string)each["name"]);
        }

        async Task<string> FreeNameAsync(string wanted, CancellationToken kernel)
        {
            for (var number = 1; ; number++)
            {
                var name = number == 1 ? wanted : $"{wanted.Substring(0, Math.Min(wanted.Length, 58))}_{number}";
                if (names.ContainsValue(name)) continue;
                if ((await OwnerOfAsync(name, kernel) ?? connection.Name) == connection.Name) return name;
            }
        }

        async Task<string> OwnerOfAsync(string name, CancellationToken kernel)
        {
            try
            {
                var manifest = await connection.CallAsync("manifest", new Json { ["name"] = name }, kernel);
                return (string)manifest["capabilities"][0]["owner"];
            }
            catch (PieException error) when (error.Code == "UNKNOWN_CAPABILITY")
            {
                return null;
            }
        }

        void Take(IncomingCall call)
        {
            var session = (string)call.Stamp["session"];
            var caller = Drivers.Find(each => session != null && each.SessionId == session);
            var driver = caller ?? Drivers.FirstOrDefault();
            var tool = driver?.Tools.Values.FirstOrDefault(each => NameInHost(each) == call.Target);
            if (tool == null || call.Replay == "recall")
                call.TryRefuse(new PieException("NOT_RUN", $"Not run: the game does not offer you {call.Target} now."));
            else
                driver.Dispatch(tool, call, own: caller != null);
        }

        static PieException Refused(DeclaredTool tool) => new PieException(
            "INVALID_CAPABILITY", $"The host refused {tool.Name}. `piehost workers` says why.");
    }
}
