"""The numbers: histories, methods and back-tests. No HTTP, SQL or settings."""
