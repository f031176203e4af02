"""The child process that draws screenshots: `process` is its entry point, and `picture` the pipeline."""
