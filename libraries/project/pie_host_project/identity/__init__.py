"""Which state under `~/.pie/projects` belongs to which folder. docs/guides/projects.md has the rules."""
