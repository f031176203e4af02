"""The scene and its play mode, whichever engine provides them."""
