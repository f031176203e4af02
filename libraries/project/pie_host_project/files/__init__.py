"""The project's files: which may be written, writing them with undo, and reading scripts."""
