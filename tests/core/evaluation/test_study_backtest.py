"""A back-test of studies: what it compares with, what it assumes, and what it may not see."""

from dataclasses import replace

import numpy as np
import pytest

from algorank import Advisor
from algorank.core.evaluation import study_backtest
from algorank.core.evaluation.past_study import studies_of
from algorank.core.evaluation.report import BacktestSettings
from algorank.core.evaluation.study_backtest import StudyHoldout
from algorank.core.evaluation.study_replay import StudyTrace, replay_study
from algorank.core.goal import Goal
from algorank.core.history import Results
from algorank.core.run_numbers import RUN_NUMBER_SHIFT
from algorank.core.spaces.cube import Cube
from algorank.core.spaces.model import SpaceModel, point_name
from algorank.core.spaces.space import parse_space
from algorank.errors import InvalidInput, MissingData
from algorank.records import Algorithm, Dataset, metric_column
from support.histories import results_frame

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SPACE = {
    "x": {"type": "float", "low": 0, "high": 1},
    "kind": {"type": "categorical", "choices": ["plain", "rare"]},
}
GOAL = Goal(metric="cost", direction="minimize")
SETTINGS = BacktestSettings()


def results_of(rows, groups=None):
    """Rows have a dataset and an x. The further metric `gain` is the reverse of the score."""
    points = [{"x": row.pop("x"), "kind": "plain"} for row in rows]
    algorithms = [Algorithm(point_name(point), parameters=point) for point in points]
    frame = results_frame(
        {"repetition": number, "algorithm": algorithm.name} | row
        for number, (row, algorithm) in enumerate(zip(rows, algorithms, strict=True))
    )
    frame[metric_column("gain")] = -frame["score"]
    datasets = [Dataset(name, group=group) for name, group in (groups or {}).items()]
    stated = GOAL.model_dump(include={"metric", "direction"}) | {"metrics": {"gain": "maximize"}}
    return Results.of([frame], datasets, algorithms, space=SPACE, **stated)


def random_searches(studies=8, trials=10, **fields):
    """Each has its optimum near x = 0.7."""
    rng = np.random.default_rng(0)
    return [
        {"dataset": f"s{study}", "x": x, "score": study + abs(x - 0.7 - study / 1000)} | fields
        for study in range(studies)
        for x in rng.random(trials).tolist()
    ]


def study_of(*rows):
    rows = [{"dataset": "s", "x": at / 10} | row for at, row in enumerate(rows)]
    [study] = studies_of(results_of(rows), Cube(parse_space(SPACE)), GOAL)
    return study


def scored(*scores):
    return [{"score": score} for score in scores]


@pytest.mark.slow
def test_a_history_that_predicts_shows_its_gain_and_says_what_is_assumed(monkeypatch):
    monkeypatch.delattr(Results, "matrix")
    rows = random_searches(7)
    rows.sort(key=lambda row: (row["dataset"], row["x"]))  # each study swept x from the left
    report = Advisor(results_of(rows)).evaluate(["auto", "knn"], folds=2).report
    auto, knn, study = report.rows
    assert (report.kind, report.reference, report.metric) == ("studies", "study", "cost")
    assert auto.estimates["mean_regret"].difference < -10
    assert auto.estimates["mean_regret"].p_value < 0.05
    assert auto.estimates["trials_to_match"].value < study.estimates["trials_to_match"].value
    assert study.regret_by_trials.loss[-1] == 0
    assert "cannot search a space" in knn.error
    assert "nearest trial" in report.notes[0]
    assert report.stand_in_accuracy > 0.3


@pytest.mark.slow
def test_a_further_metric_is_judged_in_its_own_direction():
    advisor = Advisor(results_of(random_searches(2, 5)))
    job, main = advisor.evaluate(["random"], metric="gain"), advisor.evaluate(["random"])
    assert job.metric == job.report.metric == "gain"
    assert [row.estimates for row in job.report.rows] == [r.estimates for r in main.report.rows]
    with pytest.raises(InvalidInput, match="no metric 'speed'"):
        advisor.evaluate(metric="speed")


@pytest.mark.slow
def test_without_the_order_of_trials_the_reference_is_random_search():
    job = Advisor(results_of(random_searches(2, 6, repetition=1))).evaluate()
    assert [row.label for row in job.report.rows] == ["auto", "no_history", "random"]
    assert job.report.reference == "random"
    assert "order of the trials is unknown in 2 of the 2" in job.report.notes[-1]


def test_a_study_s_own_figures_follow_its_trials_in_order_wasted_ones_included():
    rerun = {"x": 0.0, "score": 9}
    study = study_of(*scored(9), {"status": "crash"}, rerun, *scored(5, 7, 1, 3))
    trace = StudyTrace(study, study.own_scores, SETTINGS)
    assert trace.losses(8).tolist() == [8, 8, 8, 4, 4, 0, 0, 0]
    assert trace.regrets(4).tolist() == pytest.approx([100, 100, 100, 100 * 4 / 6])
    assert trace.measures()["trials_to_match"] == 6


def test_a_search_that_never_matches_is_charged_more_than_the_study_took():
    study = study_of(*scored(5, 4, 3, 2, 1))
    found = StudyTrace(study, np.array([-2.0]), SETTINGS).measures()
    assert (found["trials_to_match"], found["matched"]) == (10, 0)
    assert StudyTrace(study, np.array([-2.0]), BacktestSettings(tolerance=1)).measures()["matched"]


@pytest.mark.parametrize(
    ("repetitions", "first"),
    [
        ([4, 3, 2, 1, 0], 1),
        ([(5 - n << RUN_NUMBER_SHIFT) + 7 * n for n in range(5)], 1),
        ([n * 400_000_007 % 2**31 for n in range(1, 6)], None),
        ([1, 1, 2, 2, 3], None),
    ],
)
def test_only_repetitions_that_count_the_trials_give_an_order(repetitions, first):
    study = study_of(*({"score": 5 - at, "repetition": n} for at, n in enumerate(repetitions)))
    assert (-study.own_scores[0] if study.is_ordered else None) == first


def test_a_point_does_as_its_nearest_trial_did():
    study = study_of(*scored(5, 4, 3, 2, 1), {"status": "pruned", "score": 0}, {"status": "memout"})

    def found(x, kind="plain"):
        observation = study.measure({"x": x, "kind": kind})
        return observation.status, observation.score

    assert [found(0.12), found(0.39)] == [("ok", 4), ("ok", 1)]
    assert [found(0.5), found(1.0)] == [("pruned", None), ("crash", None)]
    assert found(0.39, "rare") == ("ok", 4)


def test_no_fit_sees_its_held_out_studies_or_their_group():
    results = results_of(random_searches(4, 5), groups={"s0": "g", "s3": "g"})
    folds = [
        (sorted(f"s{at}" for at in held_out), model.studies)
        for model, held_out in StudyHoldout(results, GOAL, None, SETTINGS).models("auto")
    ]
    assert len(folds) == 3
    assert (["s0", "s3"], ["s1", "s2"]) in folds
    assert not any(set(held_out) & set(seen) for held_out, seen in folds)


def test_the_work_is_bounded_however_many_studies_there_are(monkeypatch):
    monkeypatch.setattr(study_backtest, "REPLAYED_TRIALS", 150)
    holdout = StudyHoldout(results_of(random_searches(200, 5)), GOAL, 200, SETTINGS)
    assert len(holdout.replayed) == len(list(holdout.models("random"))) == 30


def test_parallel_workers_get_different_points_and_no_more_than_the_study_had():
    study, asked = study_of(*scored(5, 4, 3, 2, 1)), []
    model = SpaceModel.fit(results_of([]), study.cube.space, GOAL, "random")

    def objective(parameters):
        asked.append(parameters["x"])
        return replace(study.measure(parameters), score=9)

    scores = replay_study(model, study, objective, BacktestSettings(workers=3), seed=0)
    assert len(set(asked)) == len(asked) == len(scores) == 5


def test_what_cannot_be_back_tested_is_refused_with_its_cause():
    with pytest.raises(MissingData, match="5 or more scores"):
        Advisor(results_of(random_searches(3, 4))).evaluate()
    with pytest.raises(InvalidInput, match="this history has none"):
        Advisor(replace(results_of(random_searches()), space=None)).evaluate(["random"])


@pytest.mark.slow
def test_studies_of_noise_are_said_to_decide_nothing():
    rng, signal = np.random.default_rng(1), random_searches(6, 20)
    noise = [row | {"score": rng.random()} for row in signal]

    def says_so(rows):
        report = Advisor(results_of(rows)).evaluate(["random"], folds=2).report
        return any("too low to tell searches apart" in each for each in report.notes)

    assert (says_so(noise), says_so(signal)) == (True, False)
