"""The scene as data, with its edits, queries and file formats. It does no I/O: its callers give it their files."""
