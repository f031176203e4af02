"""Talking to the agent: turns, sessions, characters, questions and commands."""
