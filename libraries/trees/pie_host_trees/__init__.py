"""Behavior trees: their specs, and the engine that runs them. No I/O."""
