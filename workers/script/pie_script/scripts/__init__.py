"""Scripts that export `run(ctx, args)`."""
