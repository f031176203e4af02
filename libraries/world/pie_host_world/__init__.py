"""The scene as data, with its edits and queries. No I/O."""
