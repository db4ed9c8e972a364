"""Quick refusals for fits that grow faster than the history."""

from algorank.core.history import History
from algorank.errors import LimitExceeded

MOST_TREE_ROWS = 50_000_000
MOST_PAIRED_ALGORITHMS = 300
MOST_DUELS = 20_000_000


def check_limit(method: str, what: str, size: float, most: float, remedy: str) -> None:
    if size > most:
        raise LimitExceeded(
            f"{method} is limited to {most:,.0f} {what}, and this fit has {size:,.0f}. {remedy}"
        )


def check_forests(method: str, history: History, forests: int, trees: int, remedy: str) -> None:
    size = len(history.datasets) * forests * trees
    check_limit(method, "datasets × trees in all", size, MOST_TREE_ROWS, remedy)


def check_all_pairs(method: str, history: History, remedy: str) -> int:
    """For a method that compares every pair on every dataset. Returns the number of pairs."""
    n, m = history.scores.shape
    pairs = m * (m - 1) // 2
    check_limit(method, "algorithms", m, MOST_PAIRED_ALGORITHMS, remedy)
    check_limit(method, "pairs × datasets", pairs * n, MOST_DUELS, remedy)
    return pairs
