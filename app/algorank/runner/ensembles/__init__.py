"""Ensembles of tested models, chosen from their out-of-fold predictions."""
