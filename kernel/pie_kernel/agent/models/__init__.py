"""Which model gets a request, with retries and spending budgets."""
