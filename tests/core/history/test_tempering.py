"""A wild R² is reported as it is, and swamps no forecast."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from algorank import Advisor
from algorank.core.history.tempering import temper
from support.service import ladder


@given(st.lists(st.floats(-1e6, 1), min_size=1))
def test_tempering_keeps_the_order_and_the_ordinary_scores(values):
    scores = np.sort(values)
    tempered = temper(scores, -1)
    assert (np.diff(tempered) >= -1e-12).all()
    assert tempered.min() > -2
    assert (tempered == scores)[scores >= -1].all()


@pytest.mark.parametrize(("metric", "sign"), [("r2", 1), ("neg_r2", -1)])
def test_a_wild_score_in_the_history_leaves_forecasts_sane(metric, sign):
    results = pd.DataFrame(ladder(datasets=30))
    results.loc[0, "score"] = -1882
    direction = "maximize" if sign > 0 else "minimize"
    advisor = Advisor(
        results.assign(score=sign * results["score"]), metric=metric, direction=direction
    )
    expected = {entry.algorithm: entry.expected_score for entry in advisor.rank().ranking}
    assert 0.6 < sign * expected["a"] < 0.75


def test_a_wild_result_is_reported_as_it_is_and_leaves_gains_sane():
    session = Advisor("starter-regression").start_session(cost="tests")
    session.tell(session.next.algorithm, -1882)
    assert session.best.score == -1882
    session.tell(session.next.algorithm, -40)
    assert session.best.score == -40
    session.tell(session.next.algorithm, 0.7)
    assert session.next.expected_gain < 2
