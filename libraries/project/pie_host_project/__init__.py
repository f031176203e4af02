"""A project and its private state: settings, identity, trust, secrets, and which files may be written."""
