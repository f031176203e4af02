"""Physics for a copy of the level, on rapier. It is imported only when a copy has something physical."""
