"""What the project tells the agent: its system prompt, AGENTS.md and skills."""
