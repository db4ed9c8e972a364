"""Forecasts for datasets unlike the history: rare classes, other units, sizes, and failures."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from algorank.core.explain import explain
from algorank.core.goal import Bounds, Goal
from algorank.core.model import Model
from algorank.core.query import Outcome, Query, Search
from support.histories import history_of, matrix_of, results_frame

EVERY = np.ones(3, dtype=bool)
ERROR_SHARES = np.array([0.9, 1.0, 1.1])  # the powers of the landmarker's share of a guess's error
SKILLS = ("Accuracy", "BalancedAccuracy", "RocAuc", "LogLoss", "F1", "AveragePrecision")


def described(history, metafeatures):
    pairs = zip(history.datasets, metafeatures, strict=True)
    return replace(history, datasets=tuple(replace(d, metafeatures=m) for d, m in pairs))


def of_two_classes(rare, skill):
    entropy = -(rare * np.log2(rare) + (1 - rare) * np.log2(1 - rare))
    return {
        "NumberOfClasses": 2,
        "MajorityClassPercentage": 100 * (1 - rare),
        "ClassEntropy": entropy,
        "BaselinePrecision": rare,
    } | {f"Landmark{name}Skill": skill for name in SKILLS}


def blind_error(metric, rare):
    log_loss = of_two_classes(rare, 0)["ClassEntropy"] * np.log(2)
    of_positives = dict.fromkeys(["f1", "average_precision"], 1 - rare)
    return {"accuracy": rare, "log_loss": log_loss, **of_positives}.get(metric, 0.5)


def classification_model(metric, name="average_rank"):
    rng = np.random.default_rng(0)
    pairs = list(zip(rng.uniform(0.3, 0.5, 20), rng.uniform(0.4, 0.9, 20), strict=True))
    errors = np.array([blind_error(metric, r) * (1 - s) ** ERROR_SHARES for r, s in pairs])
    scores, direction = (errors, "minimize") if metric == "log_loss" else (1 - errors, "maximize")
    history = history_of(scores, metric=metric, direction=direction)
    return Model.fit(described(history, [of_two_classes(*pair) for pair in pairs]), name)


def answer(model, metafeatures, **query):
    return explain(model, Query(metafeatures, **query), EVERY).prediction


@pytest.mark.parametrize(
    "metric", ["accuracy", "balanced_accuracy", "roc_auc", "log_loss", "f1", "average_precision"]
)
def test_without_signal_a_blind_guess_is_expected(metric):
    model = classification_model(metric)
    for rare in 0.03, 0.12:
        found = answer(model, of_two_classes(rare, skill=0))
        errors = (metric != "log_loss") - found.expected
        assert_allclose(errors, blind_error(metric, rare), rtol=0.03)
        assert "outside the largest class" in found.warnings[0]


@pytest.mark.parametrize("name", ["average_rank", "auto"])
def test_no_lead_over_the_landmarker_is_expected_on_noise(name):
    skills = np.linspace(0.03, 0.6, 7)
    history = history_of(skills[:, None] + [0.1, 0.05, -0.02], metric="r2")
    anchors = [{"BaselineRmse": 1, "LandmarkR2Skill": skill} for skill in skills]
    model = Model.fit(described(history, anchors), name)
    on_noise, faint = (answer(model, anchors[0] | {"LandmarkR2Skill": s}) for s in (0, 0.03))
    assert_allclose(on_noise.expected, 0, atol=0.015)
    assert on_noise.high[0] > 0.05  # the landmarker may be blind to what is there
    assert faint.expected[0] > 0.07


def test_an_f1_of_0_is_expected_to_rise_only_where_there_is_signal():
    unseen = of_two_classes(0.1, skill=0.6) | {"LandmarkF1Skill": 1 - 1 / 0.9}  # an F1 of 0
    history = history_of([[0.3] * 3] * 6, metric="f1")
    model = Model.fit(described(history, [unseen] * 6), "average_rank")
    assert_allclose(answer(model, unseen).expected, 0.3)
    assert (answer(model, unseen | {"LandmarkRocAucSkill": 0}).expected < 0.06).all()


def test_a_ranker_with_forecasts_of_its_own_heeds_the_blind_guess_too():
    found = answer(classification_model("accuracy", "regression"), of_two_classes(0.12, skill=0))
    assert_allclose(found.expected, 0.88, atol=0.01)


def test_a_history_without_skills_goes_by_its_best_landmarker():
    def as_first_released(skill, rare):
        kept = {k: v for k, v in of_two_classes(rare, skill).items() if "Skill" not in k}
        return kept | {"LandmarkBestScore": (1 + skill) / 2}

    skills = np.linspace(0.4, 0.9, 20)
    history = history_of(1 - 0.4 * (1 - skills[:, None]) ** ERROR_SHARES, metric="accuracy")
    history = described(history, [as_first_released(skill, 0.4) for skill in skills])
    found = answer(Model.fit(history, "average_rank"), as_first_released(0, 0.12))
    assert_allclose(found.expected, 0.88, atol=0.01)


def test_many_classes_widen_the_interval_inside_the_range_and_say_why():
    model = classification_model("accuracy")
    few = of_two_classes(0.4, 0.6) | {"MajorityClassPercentage": 0.2, "LandmarkAccuracySkill": 0.05}
    narrow, wide = answer(model, few), answer(model, few | {"NumberOfClasses": 500})
    assert_allclose(wide.expected, 0.052, atol=0.02)
    assert (wide.high > narrow.high).all()
    assert (wide.low >= 0).all()
    assert "it has 500 classes, and past ones have 2" in wide.warnings[0]


def test_any_metafeature_far_outside_the_history_widens_the_interval():
    rng = np.random.default_rng(0)
    model = Model.fit(history_of(rng.random((20, 3)), None, rng.random((20, 1))), "average_rank")
    near, far = answer(model, {"f00": 1.1}), answer(model, {"f00": 5})
    assert (far.high - far.low > 1.5 * (near.high - near.low)).all()
    assert (len(near.warnings), "'f00'" in far.warnings[0]) == (0, True)


@pytest.fixture(scope="module")
def in_many_units():
    units = np.geomspace(1e-3, 1e6, 7)
    history = history_of(units[:, None] * 0.5**ERROR_SHARES, metric="rmse", direction="minimize")
    anchors = [{"BaselineRmse": unit, "LandmarkRmseSkill": 0.5} for unit in units]
    return Model.fit(described(history, anchors), "auto")


@pytest.mark.parametrize("unit", [1e-6, 40.0, 1e9])
def test_an_error_comes_in_the_unit_of_the_target(in_many_units, unit):
    metafeatures = {"BaselineRmse": unit, "LandmarkRmseSkill": 0.5}
    right = unit * 0.5**ERROR_SHARES
    assert_allclose(-answer(in_many_units, metafeatures).expected, right)

    on_samples = tuple(Outcome(j, -score, sample_size=100) for j, score in enumerate(right))
    assert_allclose(-answer(in_many_units, {}, curves=on_samples).expected, right, rtol=0.05)

    for times, is_allowed in (0.01, False), (100, True):
        limit = {"rmse": Bounds(max=times * unit)}
        goal = Goal(metric="rmse", direction="minimize", constraints=limit)
        chances = in_many_units.limits.chances(Search(Query(metafeatures), EVERY), goal)
        assert ((chances > 0.5) == is_allowed).all()


def test_no_error_is_forecast_where_its_unit_is_unknown(in_many_units):
    found = answer(in_many_units, {})
    assert found.expected is None
    assert "unit of its own" in found.warnings[-1]


@pytest.mark.parametrize("name", ["average_rank", "regression", "auto"])
def test_a_penalty_is_a_chance_of_failure_and_no_part_of_a_score(name):
    scores = [[0.9, 0.8, 0.7], [None, 0.8, 0.7]] * 3
    model = Model.fit(history_of(scores, None, np.ones((6, 1)), failure_score=-1e30), name)
    for curves in (), (Outcome(1, 0.8, sample_size=100),):
        found = answer(model, {"f00": 1}, curves=curves)
        assert_allclose(found.expected, [0.9, 0.8, 0.7], atol=0.03)
        assert (found.low > 0.6).all()
        assert_allclose(found.chance_failure, [0.5, 0, 0])


def test_so_it_is_where_only_some_repetitions_failed():
    runs = [{"score": 0.8}, {"score": 0.9}, {"score": 0.7}, {"status": "crash"}]
    rows = [{"dataset": "d", "algorithm": "a", "repetition": k} | run for k, run in enumerate(runs)]
    model = Model.fit(matrix_of(results_frame(rows), failure_score=-1e30), "average_rank")
    found = explain(model, Query(), EVERY[:1]).prediction
    assert_allclose([found.expected, found.chance_failure], [[0.8], [0.25]])


def seconds_for(rows):
    """Linear, quadratic, and linear behind an overhead."""
    return np.transpose([rows / 1000, (rows / 1000) ** 2, 0.5 + rows / 2000])


@pytest.mark.parametrize("name", ["average_rank", "auto"])
def test_runtimes_grow_with_the_table_far_beyond_the_history(name):
    rows = np.geomspace(100, 5000, 24)
    history = history_of(np.tile([3, 2, 1], (24, 1)), seconds_for(rows))
    model = Model.fit(described(history, [{"NumberOfInstances": n} for n in rows]), name)
    for size in 3000, 50_000, 500_000:
        for said in (
            {"metafeatures": {"NumberOfInstances": size}},
            {"metafeatures": {}, "rows": size},
        ):
            runtimes = answer(model, **said).runtime
            assert_allclose(runtimes, seconds_for(size), rtol=0.4)
            if name == "auto":
                first = model.propose(Search(Query(**said), EVERY))
                assert first.expected_runtime == pytest.approx(runtimes[first.pick.algorithm])


def test_overheads_that_have_faded_by_the_largest_past_table_slow_no_growth_beyond_it():
    rows = np.geomspace(50, 50_000, 25)
    history = history_of(np.tile([3, 2, 1], (25, 1)), rows[:, None] + [1000, 3000, 6000])
    model = Model.fit(described(history, [{"NumberOfInstances": n} for n in rows]), "average_rank")
    at_largest, beyond = (answer(model, {"NumberOfInstances": n}).runtime for n in (5e4, 5e5))
    assert_allclose(beyond / at_largest, 10.5, rtol=0.1)
