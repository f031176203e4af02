"""Sessions: their files and queues, which are open, and who may use them."""
