"""Scripts that export `run(ctx, args)`. Each has a sandbox, and the game library runs it."""
