"""Blender's objects as the contract has them: ids, names, transforms, visibility and records."""
