"""Playtests. A copy of the level runs the script, and this gives the verdict."""
