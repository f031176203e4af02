using System.Runtime.CompilerServices;
using UnityEngine.Scripting;

[assembly: InternalsVisibleTo("PieHost.Editor")]
[assembly: AlwaysLinkAssembly] // No scene refers to BuiltGame, which starts by itself.
