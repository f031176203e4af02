using System.IO;
using UnityEditor.Build;
using UnityEditor.Build.Reporting;
using UnityEditor.PackageManager;
using UnityEditor.UnityLinker;

namespace PieHost
{
    /// <summary>Unity looks for link.xml only under Assets, so a package must hand its own over.</summary>
    sealed class LinkerRules : IUnityLinkerProcessor
    {
        public int callbackOrder => 0;

        public string GenerateAdditionalLinkXmlFile(BuildReport report, UnityLinkerBuildPipelineData data) =>
            Path.Combine(PackageInfo.FindForAssembly(typeof(LinkerRules).Assembly).resolvedPath, "link.xml");
    }
}
