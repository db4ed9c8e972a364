"""Methods that choose the next test from the results so far."""
