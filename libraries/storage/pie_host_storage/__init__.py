"""Files that survive a crash, and reading files as people save them."""
