"""The worker's child processes. Only they import the `voice` and `speech` extras."""
