namespace PieHost.Running
{
    /// <summary>A game's tool with its capability, which is read once and on the game's thread.</summary>
    sealed class DeclaredTool
    {
        public DeclaredTool(ToolBase tool)
        {
            if (tool.SupportsUndo)
                throw new PieException("INVALID_CAPABILITY", $"{tool.Id} is a game's tool, and those have no undo.");
            var capability = ToolProtocol.Declare(tool);
            capability["forPlayers"] = true;
            if (tool is GameTool) capability["prepares"] = false; // It has no preview, and asking costs a frame.
            (Tool, Name, Capability) = (tool, tool.Id, capability.ToString());
        }

        public ToolBase Tool { get; }
        public string Name { get; }

        /// <summary>As JSON text, which is equal for tools that are declared alike.</summary>
        public string Capability { get; }
    }
}
