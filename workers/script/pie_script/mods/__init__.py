"""Mods. `tools` has a `ModWorld` for each copy of the level, which gives its `Mod`s their turns in each frame."""
