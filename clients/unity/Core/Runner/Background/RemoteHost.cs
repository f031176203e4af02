using System;
using System.Threading;
using System.Threading.Tasks;

namespace PieHost.Running
{
    /// <summary>A host on a server, which a player's token opens.</summary>
    sealed class RemoteHost : IHost
    {
        const double SilenceSeconds = 5;

        readonly Uri address;
        volatile string token;
        bool dials;

        public RemoteHost(Uri address, string token)
        {
            if (address is not { IsAbsoluteUri: true, Scheme: "ws" or "wss" })
                throw new ArgumentException(
                    "Give the host's WebSocket, such as wss://game.example/ws.", nameof(address));
            this.address = address;
            Renew(token);
        }

        public void Renew(string newer) => token = string.IsNullOrWhiteSpace(newer)
            ? throw new ArgumentException("Give a token from `piehost token`.", nameof(token))
            : newer;

        // Every other time it finds nothing, so that a server's players do not each dial ten times a second.
        public Address Locate()
        {
            dials = !dials;
            if (!dials) throw new PieException("HOST_NOT_FOUND", "The host is away.");
            return new Address { Socket = address, Token = token };
        }

        public async Task KeepAsync(BackgroundThread background, HostConnection connection, CancellationToken left)
        {
            var silence = new PieException(
                "HOST_UNAVAILABLE",
                $"No host answers at {address.Authority}. The Runner keeps trying, and sends wait.");
            while (true)
            {
                await background.Within(SilenceSeconds, () => connection.IsConnected, left);
                if (!connection.IsConnected && !connection.HasReported) connection.ReportOnce(silence);
                await background.Until(() => connection.IsConnected, left);
                await background.Until(() => !connection.IsConnected, left);
            }
        }
    }
}
