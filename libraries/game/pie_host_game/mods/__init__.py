"""Mods. A `ModWorld` gives each `Mod` its turn in every frame, and `host` says what they need of their surroundings."""
