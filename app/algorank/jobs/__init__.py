"""The worker, and the child processes in which it runs fits, imports and evaluations."""
