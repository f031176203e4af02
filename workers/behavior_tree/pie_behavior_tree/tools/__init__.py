"""The behavior_tree_* capabilities, and what they answer."""
