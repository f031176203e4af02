"""Scripts that export `run(ctx, args)`. `runner` drives a `ScriptRun`, in a playtest or a worker."""
