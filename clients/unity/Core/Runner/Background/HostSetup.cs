using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

namespace PieHost.Running
{
    /// <summary>What a kernel must be told before anything else is sent to it.</summary>
    sealed class HostSetup
    {
        readonly HostConnection connection;
        readonly ToolRegistry tools;
        readonly Action<PieException> report;
        readonly Queue<Json> skills = new Queue<Json>();
        Json config;
        CancellationToken configured; // The kernel that has been told the config.

        public HostSetup(HostConnection connection, ToolRegistry tools, Action<PieException> report) =>
            (this.connection, this.tools, this.report) = (connection, tools, report);

        public void Configure(Json newer)
        {
            (config, configured) = (newer, default);
            connection.SetUpAgain();
        }

        public void Install(Json skill)
        {
            skills.Enqueue(skill);
            connection.SetUpAgain();
        }

        public async Task RunAsync(CancellationToken kernel)
        {
            if (config != null && configured != kernel)
            {
                configured = kernel;
                await TellAsync("set_config", config, kernel);
            }
            for (; skills.Count > 0; skills.Dequeue()) await TellAsync("skills_install", skills.Peek(), kernel);
            await tools.OfferAsync(kernel);
        }

        async Task TellAsync(string name, Json arguments, CancellationToken kernel)
        {
            try
            {
                await connection.CallAsync(name, arguments, kernel);
            }
            catch (PieException error)
            {
                report(error);
            }
        }
    }
}
