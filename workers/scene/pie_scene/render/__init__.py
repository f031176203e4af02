"""Screenshots. `tools`, `album`, `renderer` and `orders` run in the worker, and the rest in a child process."""
