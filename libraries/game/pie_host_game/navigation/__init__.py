"""Finding a path through a running game. Like physics, it imports rapier, so it is loaded when first needed."""
