"""Reading and writing each component in Blender's own data."""
