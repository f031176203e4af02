"""Making sounds and images for a game that has none. The same request always gives the same bytes."""
