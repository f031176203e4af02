"""Models in and out, as glTF."""
