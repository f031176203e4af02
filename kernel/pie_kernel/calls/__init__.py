"""The path that every call takes, whoever makes it."""
