"""Running JavaScript that may loop, swell or crash. Each sandbox has a process to itself, which can be killed.

V8's own timeout misses a loop after an `await`, some builtins ignore it, and some abort the process.
"""
