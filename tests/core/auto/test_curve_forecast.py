from dataclasses import astuple, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from algorank.core.auto import Constants
from algorank.core.auto.curve_forecast import CurveForecaster
from algorank.core.evaluation.recording import Recording
from algorank.core.query import Outcome, Query
from support.histories import history_of, matrix_of, results_frame
from support.worlds import make_world

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SIZES = (50, 100, 200)


def forecaster_of(history):
    return CurveForecaster(history, Constants())


@pytest.fixture(scope="module")
def power_laws():
    """Curves that climb at their own pace, so that the leader on a sample is often overtaken."""
    rng, rows = np.random.default_rng(0), []
    for dataset in range(60):
        level, pace = rng.uniform(0.6, 0.8), rng.uniform(0.1, 10)
        for algorithm in range(6):
            limit, lag = level + rng.normal(0, 0.03), rng.uniform(0, 2)
            cell = {"dataset": f"d{dataset:02}", "algorithm": f"a{algorithm}"}
            for size in (*SIZES, None):
                n = size or 5000
                point = {"score": limit - lag / np.sqrt(n), "runtime": pace * n * 2**algorithm}
                rows.append(cell | point | {"sample_size": size})
    return matrix_of(results_frame(rows))


def test_held_out_forecasts_beat_the_last_point_and_know_their_error(power_laws):
    forecaster, found = forecaster_of(power_laws.take(range(40))), []
    for recording in (Recording(power_laws, row) for row in range(40, 60)):
        query = recording.query(SIZES)
        prediction = forecaster.forecast(query).prediction()
        last = [point.score for point in query.curves if point.sample_size == 200]
        assert prediction.runtime == pytest.approx(recording.durations, rel=0.05)
        found.append(
            [
                np.corrcoef(prediction.merit, -recording.ranks)[0, 1],
                np.corrcoef(last, -recording.ranks)[0, 1],
                np.abs(prediction.expected - recording.scores).mean(),
                np.mean((prediction.low < recording.scores) & (recording.scores < prediction.high)),
            ]
        )
    forecast, on_sample, error, coverage = np.mean(found, 0)
    assert forecast > on_sample + 0.1
    assert error < 0.005
    assert 0.65 < coverage < 0.95


def test_two_curves_tell_of_the_algorithms_without_one():
    history = make_world(30).described(metafeatures={}).history()
    for first, second, best in [(0.7, 0.62, 0), (0.62, 0.7, 4)]:
        curves = (Outcome(1, first, sample_size=128), Outcome(3, second, sample_size=128))
        forecast = forecaster_of(history).forecast(Query(curves=curves))
        assert forecast.sampled.tolist() == [False, True, False, True, False]
        assert forecast.merit[best] > forecast.merit[2] > forecast.merit[4 - best]


def test_without_past_curves_the_sample_is_taken_at_face_value():
    history = history_of(np.random.default_rng(0).random((10, 3)))
    samples = [Outcome(j, score, sample_size=100) for j, score in enumerate([0.4, 0.6, 0.5])]
    forecast = forecaster_of(history).forecast(Query(), samples)
    assert forecast.expected == pytest.approx([0.4, 0.6, 0.5])
    assert forecast.merit.argsort().tolist() == [0, 2, 1]
    assert forecast.deviation.min() > 0.05
    assert forecast.dataset_weights is None


def test_full_results_and_failed_samples_are_no_curves(power_laws):
    outcomes = [Outcome(0, 0.9), Outcome(1, np.nan, sample_size=100)]
    assert forecaster_of(power_laws).forecast(Query(), outcomes) is None


SMALL = make_world(6)
HISTORIES = [
    world.history()
    for world in (
        SMALL,
        SMALL.where(SMALL.some_cells(0.3, seed=1)),
        SMALL.where(SMALL.results["dataset"] == "d000"),
        SMALL.where(SMALL.results["sample_size"].isna()),
        SMALL.having(score=0.0, runtime=0.0),
        SMALL.having(score=np.where(SMALL.some_cells(0.5, seed=1), 1e30, -1e30), runtime=np.nan),
    )
]
POINTS = st.builds(
    Outcome,
    st.integers(0, 4),
    st.sampled_from([0.0, 0.5, 0.7, 1e-200, -1e30, 1e30, np.nan]),
    st.sampled_from([0.0, 1.0, 1e9, np.nan]),
    st.sampled_from([1, 91, 100, 2**31 - 1]),
)


@pytest.mark.slow
@settings(derandomize=True, max_examples=120, deadline=None, database=None)
@given(
    st.sampled_from(HISTORIES),
    st.lists(POINTS, min_size=1, max_size=6, unique_by=lambda p: (p.algorithm, p.sample_size)),
    st.sampled_from([None, 1, 2**31 - 1]),
)
def test_any_points_give_a_finite_forecast_in_any_order(history, points, rows):
    query, forecaster = Query(curves=tuple(points), rows=rows), forecaster_of(history)
    forecast = forecaster.forecast(query)
    assert (forecast is None) == all(point.failed for point in points)
    if forecast is not None:
        assert all(part is None or np.isfinite(part).all() for part in astuple(forecast))
        again = forecaster.forecast(replace(query, curves=query.curves[::-1]))
        np.testing.assert_equal(astuple(again), astuple(forecast))
