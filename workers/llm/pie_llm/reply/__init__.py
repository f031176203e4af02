"""A model's reply as it streams in, in no provider's shape."""
