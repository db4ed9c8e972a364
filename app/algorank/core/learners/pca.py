"""Few columns that keep the distances between the rows of a wide matrix."""

import numpy as np

from algorank.core.arrays import Floats

POWER_STEPS = 2


def principal_columns(matrix: Floats, width: int) -> Floats:
    """The matrix itself if it has at most `width` columns, or else its leading components.

    A randomised range finder (Halko, Martinsson and Tropp, 2011): linear in rows and in columns.
    """
    if matrix.shape[1] <= width:
        return matrix
    sketch = np.random.default_rng(0).standard_normal((len(matrix), width))
    for _ in range(POWER_STEPS):
        sketch = matrix @ np.linalg.qr(matrix.T @ sketch).Q
    return sketch
