"""Behavior trees."""

from pie_behavior_tree.service import worker

__all__ = ["worker"]
