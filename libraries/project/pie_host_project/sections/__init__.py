"""The sections of `pie.toml` that belong to a worker, in a module for each worker.

They are here, and not in the workers' packages, because `piehost up`, `doctor` and `health` check the whole file, and
trust and the path guard read some of it. None of those may import a worker.
"""
