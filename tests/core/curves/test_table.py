import numpy as np

from algorank.core.curves.table import CurveTable
from support.histories import matrix_of, results_frame


def test_the_table_interpolates_in_log_size_and_holds_its_ends_on_request():
    cell = {"dataset": "d", "algorithm": "a"}
    rows = [cell | {"sample_size": n, "score": s} for n, s in [(100, 0.5), (400, 0.7), (None, 0.7)]]
    rows.append(cell | {"algorithm": "b", "score": 0.1})
    table = CurveTable(matrix_of(results_frame(rows)))
    points = np.array([0, 0, 0, 1]), np.array([50, 200, 900, 200])
    np.testing.assert_allclose(table.scores(*points), [[np.nan, 0.6, np.nan, np.nan]])
    np.testing.assert_allclose(table.scores(*points, hold_ends=True), [[0.5, 0.6, 0.7, np.nan]])
