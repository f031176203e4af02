using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

namespace PieHost.Running
{
    /// <summary>What a kernel must be told before anything else is sent to it.</summary>
    sealed class Setup
    {
        readonly Line line;
        readonly Toolbox toolbox;
        readonly Action<PieException> report;
        readonly Queue<Json> skills = new Queue<Json>();
        Json config;
        CancellationToken configured; // The kernel that has been told the config.

        public Setup(Line line, Toolbox toolbox, Action<PieException> report) =>
            (this.line, this.toolbox, this.report) = (line, toolbox, report);

        public void Configure(Json newer)
        {
            (config, configured) = (newer, default);
            line.SetUpAgain();
        }

        public void Install(Json skill)
        {
            skills.Enqueue(skill);
            line.SetUpAgain();
        }

        public async Task RunAsync(CancellationToken kernel)
        {
            if (config != null && configured != kernel)
            {
                configured = kernel;
                await TellAsync("set_config", config, kernel);
            }
            for (; skills.Count > 0; skills.Dequeue()) await TellAsync("skills_install", skills.Peek(), kernel);
            await toolbox.OfferAsync(kernel);
        }

        async Task TellAsync(string name, Json arguments, CancellationToken kernel)
        {
            try
            {
                await line.AskAsync(name, arguments, kernel);
            }
            catch (PieException error)
            {
                report(error);
            }
        }
    }
}
