"""Past results."""

from algorank.core.history.matrix import MAX_SCORE, History, Points, orient

__all__ = ["MAX_SCORE", "History", "Points", "orient"]
