"""Sessions: their files, which are open, and who may use them."""
