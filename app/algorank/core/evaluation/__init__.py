"""Back-tests that hold out whole datasets."""
