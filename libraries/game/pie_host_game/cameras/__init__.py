"""Cameras: what one sees, and how one follows an object."""
