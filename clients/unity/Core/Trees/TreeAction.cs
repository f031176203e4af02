using System.Threading;
using System.Threading.Tasks;

namespace PieHost
{
    /// <summary>An action for the leaves of behavior trees. It runs on the main thread.</summary>
    public abstract class TreeAction
    {
        /// <summary>What a leaf gives as its <c>action</c>, such as "guard.shout".</summary>
        public abstract string Name { get; }

        public virtual string Description => "";

        /// <summary>A JSON Schema, which a leaf's arguments are checked against.</summary>
        public virtual Json ParametersSchema => new Json();

        /// <summary>Its tree does not wait for it, and can cancel it. Otherwise it has 5 seconds.</summary>
        public virtual bool IsLong => false;

        /// <summary>
        /// It fails by returning false or throwing. Anything else is its result. A status such as "failure" is an
        /// error unless the leaf stores it.
        /// </summary>
        public abstract Task<Json> ExecuteAsync(ActionRun run, CancellationToken cancellation);
    }

    /// <summary>One run of an action.</summary>
    public sealed class ActionRun
    {
        readonly Link link;
        readonly Json stamp;
        readonly CancellationToken cancellation;

        internal ActionRun(Link link, Json start, Json stamp, CancellationToken cancellation)
        {
            this.link = link;
            this.stamp = stamp;
            this.cancellation = cancellation;
            TreeId = (string)start["treeId"];
            Arguments = start["arguments"];
        }

        public string TreeId { get; }
        public Json Arguments { get; }
        public string World => (string)stamp["world"];

        internal Json Updates { get; } = new Json();

        /// <summary>Writes to the tree's blackboard when the action ends. Null removes the key.</summary>
        public void Set(string key, Json value) => Updates[key] = value;

        /// <summary>Calls a capability in the tree's world, with no more rights than the tree's creator has.</summary>
        public Task<Json> CallAsync(string name, Json arguments = null) =>
            link.CallAsync(name, arguments, new Json { ["stamp"] = stamp, ["frame"] = true }, cancellation);
    }
}
