"""Loads a folder of benchmark data as a `History`."""

from pathlib import Path

from algorank.core.history import History
from algorank.formats import ImportOptions, open_source, read_results


def load_history(folder: Path) -> History:
    """Scores are maximised, unless the folder states its direction."""
    with open_source(folder) as source:
        metric, direction = source.metric or "score", source.direction or "maximize"
    results, _ = read_results(folder, ImportOptions(metric=metric, direction=direction))
    return results.matrix()
