"""Changing objects, all or nothing."""
