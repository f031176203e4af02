using System.Runtime.CompilerServices;

[assembly: InternalsVisibleTo("PieHost.Unity")]
[assembly: InternalsVisibleTo("PieHost.Editor")]
[assembly: InternalsVisibleTo("PieHost.Tests")]
