"""Loads a folder of benchmark data as a `History`."""

from pathlib import Path

import pandas as pd

from algorank.core.history import History
from algorank.core.history.assemble import assemble_history
from algorank.formats import open_source
from algorank.records import RESULT_DTYPES


def load_history(folder: Path) -> History:
    """Scores are maximised, unless the folder states its direction."""
    with open_source(folder) as source:
        results = pd.concat(source.results(), ignore_index=True).astype(RESULT_DTYPES)
    return assemble_history(
        results,
        source.datasets,
        source.algorithms,
        direction=source.direction or "maximize",
        failure_score=source.failure_score,
    )
