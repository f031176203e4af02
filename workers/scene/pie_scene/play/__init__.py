"""Worlds that run: throwaway copies of the level, their clocks, and physics."""
