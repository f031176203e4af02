"""Behavior trees, with no I/O, threads or bus: the caller brings the clock and runs the actions.

`spec` reads and checks a tree's JSON, `engine` runs it, and `simulation` tries it with scripted actions.
"""
