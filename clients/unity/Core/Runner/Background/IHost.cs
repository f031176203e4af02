using System.Threading;
using System.Threading.Tasks;

namespace PieHost.Running
{
    /// <summary>Where a Runner's host is, and what to do while there is none.</summary>
    interface IHost
    {
        /// <summary>
        /// The link asks it on its own thread. After a <see cref="PieException"/>, the link waits a second.
        /// </summary>
        Address Locate();

        /// <summary>Goes on until it is cancelled, and then ends what it started.</summary>
        Task KeepAsync(BackgroundThread background, HostConnection connection, CancellationToken left);
    }
}
