"""A player's keys, mouse, fingers and gamepad."""
