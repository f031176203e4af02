"""Secrets: the host's keys, the files that hold secrets, and redacting them from text."""
