"""Tool calls from a model that is too small to write one: it chooses among forms that are already filled in."""
