"""Past results: `Results` holds them in long form, and `History` is their dense view."""

from algorank.core.history.matrix import MAX_SCORE, History, Points, orient
from algorank.core.history.results import MAX_CELLS, Results

__all__ = ["MAX_CELLS", "MAX_SCORE", "History", "Points", "Results", "orient"]
