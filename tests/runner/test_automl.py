"""The parts of a search, in this process: its folds, its race, its stages and its estimate."""

import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from algorank.errors import AlgorankError, InvalidInput
from algorank.metafeatures import define_problem
from algorank.records import Algorithm
from algorank.runner.automl import protocol
from algorank.runner.automl.choices import runnable_algorithms
from algorank.runner.automl.estimate import estimate
from algorank.runner.automl.leaderboard import Leaderboard
from algorank.runner.automl.race import Race, RacedFold
from algorank.runner.automl.search import ModelSearch
from algorank.runner.automl.settings import SearchSettings
from algorank.runner.automl.tuning import Tuner
from algorank.runner.splits import split_problem
from algorank.runner.trials import Measurement
from support.described import advisor_of, described
from support.runner import (
    BOOSTER,
    DUMMY,
    KNN,
    LINEAR,
    STUMP,
    UNRULY,
    LocalEvaluator,
    classification_table,
    messy_table,
    unruly,
)


def problem_of(rows=300):
    return define_problem(classification_table(rows)[["size", "colour", "noise", "label"]], "label")


def race_of(problem, scoring="accuracy"):
    return Race(problem, split_problem(problem, None, 0), scoring)


def run(board, race, name, estimator):
    folds = race.cross_validate(estimator, rival=board.rival())
    board.add(Algorithm(name, estimator=estimator), None, Measurement.of(folds))
    return board.results[-1].measurement


def search(algorithms, problem=None, seconds=600, **settings):
    """Never short of time unless told, so that a busy machine changes nothing."""
    advisor = advisor_of(algorithms if isinstance(algorithms, list) else described(algorithms))
    settings = SearchSettings(seconds, allow=[UNRULY], **settings)
    found = ModelSearch(
        advisor, LocalEvaluator(), problem or problem_of(), settings, time.monotonic()
    )
    found.run()
    return found.outcome()


@pytest.mark.parametrize(
    ("rows", "seconds", "cores", "folds", "is_sampled"),
    [
        (3_000, 30, 1, 5, False),
        (30_000, 30, 1, 1, False),
        (30_000, 30, 4, 4, False),
        (30_000, 600, 1, 5, False),
        (300_000, 30, 1, 1, True),
    ],
)
def test_tests_see_as_much_of_a_table_as_the_budget_pays_for(
    rows, seconds, cores, folds, is_sampled
):
    problem = problem_of().take(np.arange(rows) % 300)
    splits = split_problem(problem, None, 0)
    chosen = protocol.choose_protocol(problem, splits, seconds, cores, 0, all_folds=False)
    assert (len(chosen.splits), chosen.sample_size is not None) == (folds, is_sampled)
    assert len(protocol.choose_protocol(problem, splits, seconds, cores, 0, True).splits) == 5


def test_a_test_that_has_lost_runs_no_more_folds_and_cannot_be_the_best():
    race = race_of(problem_of(600))
    board = Leaderboard(race, ensemble=True)
    assert len(run(board, race, "stump", STUMP).folds) == 5
    assert len(run(board, race, "linear", LINEAR).folds) == 5
    lost = run(board, race, "dummy", DUMMY)
    assert (lost.status, len(lost.folds), lost.score) == ("pruned", 1, None)
    assert [each.algorithm.name for each in board.candidates] == ["stump", "linear"]


@pytest.mark.slow
@pytest.mark.parametrize("ensemble", [True, False])
def test_the_estimate_does_not_rise_with_the_number_of_lucky_tries(ensemble):
    leads, flattered = [], []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame({"x": rng.random(200), "y": np.arange(200) % 2})
        race = race_of(define_problem(table, "y"))
        board = Leaderboard(race, ensemble)
        for number in range(30):
            folds = []
            for _, test in race.splits:
                guess = rng.dirichlet([1, 1], len(test))
                extras = {"model": b"", "settled": {}, "predict_seconds": 0, "predicted": guess}
                folds.append(RacedFold(race.score(race.y[test], guess), 0, 0, **extras))
            board.add(Algorithm(str(number)), None, Measurement.of(folds))
        expected = estimate(race, board)
        leads.append(expected.score - expected.baseline)
        flattered.append(board.best.measurement.score - expected.baseline)
        assert expected.standard_error == pytest.approx(0.5 / 200**0.5, rel=0.5)
    assert np.mean(leads) < 0.03 < 0.05 < np.mean(flattered)


@pytest.mark.slow
def test_tuning_proposes_new_settings_for_the_leader_and_for_no_class_of_a_users():
    race = race_of(problem_of())
    board = Leaderboard(race, ensemble=True)
    tuner = Tuner(race, board)
    run(board, race, "linear", LINEAR)
    assert tuner.propose() is None
    run(board, race, "lightgbm(leaves=4)", BOOSTER)
    first, second = tuner.propose(), tuner.propose()
    assert first.name != second.name
    assert f"leaves={first.estimator['params']['leaves']}" in first.name
    assert first.estimator["encode"] == "native"
    tuner.tell(first, Measurement.of(race.cross_validate(first.estimator)))
    assert tuner.propose().name not in (first.name, second.name)


@pytest.mark.slow
def test_the_saved_model_is_the_weighted_mean_of_fits_on_all_rows_and_can_be_fitted_again():
    problem = problem_of()
    estimators = {"knn": KNN, "stump": STUMP}
    outcome = search(estimators, problem)
    race, new = race_of(problem), classification_table(50, seed=1)
    expected = sum(
        member.weight
        * race.pipeline(member.result.algorithm.estimator)
        .fit(problem.X, problem.y)
        .predict_proba(new)
        for member in outcome.members
    )
    assert [member.rows for member in outcome.members] == [300, 300]
    np.testing.assert_allclose(outcome.model.predict_proba(new), expected)
    np.testing.assert_allclose(
        clone(outcome.model).fit(problem.X, problem.y).predict_proba(new), expected
    )
    assert list(outcome.importances)[2] == "noise"
    assert outcome.stop_reason == "exhausted"
    assert not any("constant guess" in warning for warning in outcome.warnings)

    single = search(estimators, problem, ensemble=False)
    assert [(member.result, member.weight) for member in single.members] == [(single.best, 1)]


@pytest.mark.slow
def test_the_portfolio_comes_first():
    algorithms = described({"dummy": DUMMY, "stump": STUMP, "linear": LINEAR})
    algorithms[2]["traits"], algorithms[1]["traits"] = {"portfolio": 1}, {"portfolio": 2}
    assert [r.algorithm.name for r in search(algorithms).results] == ["linear", "stump", "dummy"]


@pytest.mark.slow
def test_a_member_that_fails_on_all_rows_is_saved_as_its_folds():
    outcome = search({"fragile": unruly("raise", above=250)})
    assert len(outcome.model[-1].models_) == 5
    assert "no better than a constant guess" in outcome.warnings[-1]


@pytest.mark.slow
def test_leaders_grow_from_a_sample_to_all_rows(monkeypatch):
    def sampled(problem, splits, *_, **__):
        return protocol.Protocol(splits[:1], 40)

    monkeypatch.setattr("algorank.runner.automl.search.choose_protocol", sampled)
    outcome = search({"knn": KNN}, problem_of(3000))
    assert [result.sample_size for result in outcome.results] == [40, 320, None]
    assert (outcome.best.sample_size, outcome.members[0].rows) == (None, 3000)


@pytest.mark.slow
def test_without_time_for_any_test_it_saves_a_constant_guess_but_crashes_are_an_error():
    outcome = search({"slow": unruly("nap")}, time_limit=1e-9)
    assert (outcome.best, outcome.score) == (None, outcome.baseline)
    assert len(set(outcome.model.predict(classification_table()))) == 1
    with pytest.raises(AlgorankError, match="first failure was broken: RuntimeError"):
        search({"broken": unruly("raise")})


def searched_by(metric, problem, direction="maximize", estimator=LINEAR):
    advisor = advisor_of(described({"only": estimator}), metric, direction)
    found = ModelSearch(advisor, LocalEvaluator(), problem, SearchSettings(600), time.monotonic())
    found.run()
    return found.outcome()


def with_first_rows_of_a_class(count):
    labels = np.where(np.arange(300) < count, "yes", "no")
    return replace(problem_of(), y=pd.Series(labels, name="label"))


@pytest.mark.slow
@pytest.mark.parametrize(("metric", "rare_rows", "folds"), [("roc_auc", 3, 3), ("accuracy", 1, 4)])
def test_a_fold_that_lacks_the_rare_class_where_it_is_needed_is_left_out(metric, rare_rows, folds):
    outcome = searched_by(metric, with_first_rows_of_a_class(rare_rows))
    assert (outcome.folds, outcome.results[0].measurement.status) == (folds, "ok")


@pytest.mark.slow
def test_a_metric_that_takes_no_weights_is_estimated_and_one_that_cannot_apply_is_refused():
    problem = define_problem(messy_table()[["size", "colour", "amount"]], "amount")
    ridge = {"class": "sklearn.linear_model.Ridge"}
    outcome = searched_by("max_error", problem, "minimize", ridge)
    assert 0 < outcome.score < outcome.baseline
    with pytest.raises(InvalidInput, match="This target has no msle"):
        searched_by("msle", problem, "minimize", ridge)


def test_a_booster_without_its_library_is_left_out_or_named(monkeypatch):
    monkeypatch.setattr("algorank.runner.catalogue.find_spec", lambda package: None)
    advisor = advisor_of(described({"booster": BOOSTER, "linear": LINEAR}))
    assert [each.name for each in runnable_algorithms(advisor)] == ["linear"]
    with pytest.raises(InvalidInput, match="booster needs the package lightgbm"):
        runnable_algorithms(advisor, only=["boost*"])
