"""Placing objects by other objects: on, beside, to a size, in line, and scattered."""
