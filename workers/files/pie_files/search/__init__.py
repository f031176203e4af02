"""Listing folders, and finding files by name or by content."""
