"""Finding a path through a running game."""
