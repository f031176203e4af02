"""Screenshots. These modules run in the worker, and those of `drawing` in a child process."""
