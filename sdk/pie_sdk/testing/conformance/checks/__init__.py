"""The checks, a module for each group. Each public coroutine is one, and its docstring is what the report says."""
