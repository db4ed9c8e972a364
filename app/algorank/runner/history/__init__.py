"""Measures algorithms on data files, to make a history of them."""
