"""Play mode: running copies of the level, driving their frames, and following them from a viewer."""
