using System;
using System.Collections.Concurrent;
using System.IO;
using System.Net.WebSockets;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace PieHost
{
    /// <summary>One WebSocket to the gateway. Any thread may send, and none waits for it.</summary>
    sealed class Connection
    {
        const int MaxBytes = 64 << 20;
        static readonly TimeSpan WelcomeLimit = TimeSpan.FromSeconds(10);
        static readonly TimeSpan SilenceLimit = TimeSpan.FromSeconds(30); // The kernel pings once a second.
        static readonly TimeSpan FlushLimit = TimeSpan.FromSeconds(1);

        readonly ConcurrentQueue<byte[]> outgoing = new ConcurrentQueue<byte[]>();
        readonly SemaphoreSlim queued = new SemaphoreSlim(0);
        readonly CancellationTokenSource abort = new CancellationTokenSource(WelcomeLimit);
        readonly byte[] buffer = new byte[16 << 10];
        volatile bool closing;

        public void Send(Json message)
        {
            var bytes = Encoding.UTF8.GetBytes(message.WithoutNulls().ToString());
            if (bytes.Length > MaxBytes)
                throw new PieException("TOO_LARGE", $"A message may have {MaxBytes >> 20} MiB.");
            if (closing) return;
            outgoing.Enqueue(bytes);
            queued.Release();
        }

        /// <summary>Ends it, once what is queued has been sent.</summary>
        public void Close()
        {
            closing = true;
            queued.Release();
            abort.CancelAfter(FlushLimit);
        }

        /// <summary>Returns when it has ended, for whatever reason.</summary>
        public async Task RunAsync(Uri address, Action<Json> receive)
        {
            using var socket = new ClientWebSocket();
            socket.Options.Proxy = null;
            var writing = Task.CompletedTask;
            try
            {
                await socket.ConnectAsync(address, abort.Token);
                writing = WriteAsync(socket);
                while (await ReadAsync(socket) is { } text)
                {
                    if (closing) continue;
                    abort.CancelAfter(SilenceLimit);
                    receive(Json.Parse(text));
                }
            }
            catch (Exception error) when (IsBreak(error))
            {
                // Whatever broke it, the link dials again.
            }
            finally
            {
                closing = true;
                abort.Cancel();
                await writing;
            }
        }

        async Task<string> ReadAsync(WebSocket socket)
        {
            using var whole = new MemoryStream();
            WebSocketReceiveResult part;
            do
            {
                part = await socket.ReceiveAsync(new ArraySegment<byte>(buffer), abort.Token);
                if (part.MessageType == WebSocketMessageType.Close) return null;
                whole.Write(buffer, 0, part.Count);
            }
            while (!part.EndOfMessage);
            return Encoding.UTF8.GetString(whole.GetBuffer(), 0, (int)whole.Length);
        }

        async Task WriteAsync(WebSocket socket)
        {
            try
            {
                while (true)
                {
                    await queued.WaitAsync(abort.Token);
                    if (!outgoing.TryDequeue(out var bytes)) break;
                    await socket.SendAsync(new ArraySegment<byte>(bytes), WebSocketMessageType.Text, true, abort.Token);
                }
                await socket.CloseOutputAsync(WebSocketCloseStatus.NormalClosure, "", abort.Token);
            }
            catch (Exception error) when (IsBreak(error))
            {
                abort.Cancel();
            }
        }

        static bool IsBreak(Exception error) =>
            error is WebSocketException or IOException or OperationCanceledException or ObjectDisposedException;
    }
}
