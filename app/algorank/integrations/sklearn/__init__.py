"""`AlgorankSearchCV`."""
