"""Behavior trees."""
