"""The arguments and results of the other built-in workers."""
