"""Scripts that export `run(ctx, args)`. `tools` makes a `ScriptRun`, which `runner` drives with a `ScriptLoop`."""
