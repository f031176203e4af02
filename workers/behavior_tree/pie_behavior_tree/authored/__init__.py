"""The trees that are saved with the project: their files, their state and their undo."""
