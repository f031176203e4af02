"""Compact mode's actions on the scene, and its answers about it."""
