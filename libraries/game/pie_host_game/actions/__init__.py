"""The actions that the scene offers to behavior trees: walking, turning and sensing."""
