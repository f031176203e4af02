"""Which state under `~/.pie/projects` belongs to which folder. docs/projects.md has the rules."""
