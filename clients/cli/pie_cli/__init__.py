"""The `piehost` command."""
