"""The worker's child processes and their jobs. Only the children import the `voice` and `speech` extras."""
