"""The subcommands of `piehost`, which `main` imports one at a time."""
