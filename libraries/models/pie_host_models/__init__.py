"""What the llm and voice workers share: reaching a model's server, and downloading a model."""
