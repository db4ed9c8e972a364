from dataclasses import replace

import numpy as np
import pytest

from algorank import Advisor
from algorank.core.evaluation.report import BacktestSettings
from algorank.core.evaluation.study_backtest import StudyHoldout
from algorank.core.goal import Goal
from algorank.core.history import Results
from algorank.records import Algorithm, Dataset
from support.customers import month
from support.histories import results_frame

pytestmark = pytest.mark.slow

SPACE = {"x": {"type": "float", "low": 0, "high": 1}}
OPTIMA = np.linspace(0.1, 0.9, 5)


@pytest.fixture(scope="module")
def results():
    """Five customers with three studies each. The higher their optimum, the higher they score."""
    rng, rows, datasets, algorithms = np.random.default_rng(0), [], [], []
    for customer, optimum in enumerate(OPTIMA):
        for number in range(3):
            datasets.append(
                Dataset(f"c{customer} m{number}", group=f"c{customer}", time=month(number))
            )
            for x in rng.random(12).tolist():
                algorithms.append(Algorithm(f"x={x}", parameters={"x": x}))
                score = 5 * optimum - (x - optimum) ** 2
                rows.append({"dataset": datasets[-1].name, "algorithm": f"x={x}", "score": score})
    frames = [results_frame(rows)]
    found = Results.of(frames, datasets, algorithms, metric="score", direction="maximize")
    return replace(found, space=SPACE)


@pytest.fixture(scope="module")
def advisor(results):
    return Advisor(results)


@pytest.mark.parametrize("customer", [0, 4])
def test_a_known_group_starts_at_its_own_optimum(advisor, customer):
    [first] = advisor.rank(group=f"c{customer}", top=1).ranking
    assert first.parameters["x"] == pytest.approx(OPTIMA[customer], abs=0.11)
    assert first.expected_score == pytest.approx(5 * OPTIMA[customer], abs=0.3)
    trial = advisor.start_session(group=f"c{customer}").ask()
    assert trial.parameters["x"] == first.parameters["x"]


def test_a_new_group_gets_what_a_study_without_one_gets(advisor):
    assert advisor.rank(group="new", top=2).ranking == advisor.rank(top=2).ranking


def test_a_forward_back_test_of_studies_leans_on_earlier_ones(advisor):
    report = advisor.evaluate(folds="forward", settings={"max_tests": 1}).report
    losses = {row.label: row.estimates["final_loss"].value for row in report.rows}
    assert (report.kind, report.datasets, report.folds) == ("studies", 10, 2)
    assert max(losses["auto"], losses["last_best"]) < losses["random"] / 5


def test_studies_that_are_near_copies_by_their_metafeatures_share_a_fold(results):
    datasets = tuple(
        Dataset(d.name, {name: float(d.group == name) for name in ("c0", "c1", "c2", "c3")})
        for d in results.datasets
    )
    goal = Goal(metric="score", direction="maximize")
    design = StudyHoldout(
        replace(results, datasets=datasets), goal, None, BacktestSettings()
    ).design
    assert not np.ptp(design.assignment.reshape(5, 3), axis=1).any()
