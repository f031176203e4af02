"""Reading the scene: searches, bounds, rays and watching."""
