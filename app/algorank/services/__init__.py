"""The use cases. Each takes a `Store`, owns its transactions and knows nothing of HTTP."""
