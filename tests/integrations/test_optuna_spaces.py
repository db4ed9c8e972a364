"""The sampler in an objective's own space."""

import pickle
from functools import partial

import optuna
import pytest
from optuna.samplers import PartialFixedSampler, RandomSampler

from algorank import Advisor, AlgorankSampler
from algorank.errors import InvalidInput
from algorank.formats import read_results
from support.studies import (
    as_history,
    assert_session_equals_study,
    details_of,
    objective,
    past_studies,
)

pytestmark = pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")


@pytest.fixture(scope="module")
def past():
    return past_studies()


@pytest.fixture(scope="module")
def advisor(past):
    return Advisor(read_results(as_history(past))[0])


def run(sampler, function=objective, trials=3, directions=("maximize",)):
    study = optuna.create_study(directions=directions, sampler=sampler)
    study.optimize(function, n_trials=trials)
    return study


def parameters(study):
    return [trial.params for trial in study.trials]


@pytest.mark.parametrize(("direction", "sign"), [("maximize", 1), ("minimize", -1)])
def test_the_first_trial_profits_from_past_studies_in_either_direction(past, direction, sign):
    sampler = AlgorankSampler.from_studies(past)
    study = run(sampler, lambda trial: sign * objective(trial), 1, [direction])
    assert sign * study.best_value > -0.5  # which one random trial in twenty reaches


@pytest.mark.slow
def test_the_trials_are_those_of_a_plain_session_also_across_a_pickle(past, advisor):
    session = advisor.start_session(seed=3, budget={"tests": 5})
    for test in session:
        session.tell(test.algorithm, objective(optuna.trial.FixedTrial(test.parameters)))
    study = run(AlgorankSampler.from_studies(past, seed=3))
    resumed = pickle.loads(pickle.dumps(study))
    resumed.optimize(objective, n_trials=2)
    assert parameters(resumed) == [result.parameters for result in session.details().results]


@pytest.mark.slow
def test_without_history_it_learns_from_its_own_trials_and_a_seed_repeats_them():
    def bowl(trial):
        return -abs(trial.suggest_float("x", 0, 100) - 30)

    study, again = (run(AlgorankSampler.from_studies([], seed=1), bowl, n) for n in (15, 4))
    assert parameters(again) == parameters(study)[:4]
    assert study.best_value > -1


def grown(trial):
    value = objective(trial)
    for layer in range(trial.number):
        trial.suggest_float(f"dropout_{layer}", 0, 0.5, step=0.1)
    return value


def one_branch(trial):
    trial.suggest_categorical("kind", ["a"])
    return trial.suggest_float("rate", 0.2, 0.9)


@pytest.mark.parametrize(
    "function",
    [
        partial(objective, lowest=1e-9),
        partial(objective, lowest=0.1),
        grown,
        one_branch,
        lambda trial: trial.suggest_int("rate", 10, 100, step=10),
        lambda trial: trial.suggest_float("other", 0, 1) + trial.suggest_int("seed", 0, 2**60) % 2,
    ],
    ids=["wider", "narrower", "growing", "one branch", "another type", "unrelated"],
)
def test_the_objectives_space_need_not_be_the_historys(advisor, function):
    study = run(AlgorankSampler(advisor, seed=0), function, 4)
    for trial in study.trials:
        for name, distribution in trial.distributions.items():
            assert distribution._contains(distribution.to_internal_repr(trial.params[name]))
    assert len(set(map(str, parameters(study)))) == 4
    assert_session_equals_study(study, advisor)


def test_a_range_that_narrows_replaces_the_earlier_one(advisor):
    study = run(AlgorankSampler(advisor, seed=0), trials=3)
    study.optimize(partial(objective, lowest=0.5), n_trials=3)
    skipped = details_of(study, advisor).skipped
    study.optimize(partial(objective, lowest=0.5), n_trials=2)
    assert details_of(study, advisor).skipped == skipped != []


def test_enqueued_and_fixed_values_stand_and_the_session_chooses_the_rest(advisor):
    study = optuna.create_study(direction="maximize", sampler=AlgorankSampler(advisor))
    study.enqueue_trial({"rate": 5.0, "kind": "b", "depth": 1})
    study.enqueue_trial({"kind": "a"})
    with pytest.warns(UserWarning, match="out of range"):
        study.optimize(objective, n_trials=2)
    study.sampler = PartialFixedSampler({"depth": 2, "kind": "b"}, study.sampler)
    study.optimize(objective, n_trials=2)
    assert [trial.params.get("depth") for trial in study.trials] == [1, None, 2, 2]
    assert len({trial.params["rate"] for trial in study.trials}) == 4
    assert details_of(study, advisor).skipped == []
    assert_session_equals_study(study, advisor)


def test_a_space_that_is_used_up_leaves_the_trials_to_the_fallback():
    sampler = AlgorankSampler.from_studies([], fallback=RandomSampler(0))
    study = run(sampler, lambda trial: trial.suggest_int("x", 1, 3), 5)
    assert {trial.value for trial in study.trials[:3]} == {1, 2, 3}


def with_size(trial):
    value = objective(trial)
    trial.set_user_attr("size", trial.params.get("depth", 0))
    return value


def with_constraint(trial):
    value = with_size(trial)
    trial.set_constraint("size", trial.user_attrs["size"] - 4)
    return value


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "options"),
    [
        (with_size, {"constraints_func": lambda trial: [trial.user_attrs["size"] - 4]}),
        (with_size, {"constraints": {"size": {"max": 4}}}),
        (with_constraint, {}),
    ],
)
def test_the_session_and_the_study_agree_on_the_best_allowed_trial(advisor, function, options):
    if not (options or hasattr(optuna.Trial, "set_constraint")):
        pytest.skip("this Optuna has no set_constraint")
    study = run(AlgorankSampler(advisor, seed=0, **options), function, 8)
    assert study.trials[0].params["depth"] > 4
    assert study.best_trial.user_attrs["size"] <= 4
    assert details_of(study, advisor).best.score == study.best_value
    assert_session_equals_study(study, advisor)


def test_a_constraint_on_what_no_trial_measures_is_pointed_out(advisor):
    with pytest.warns(UserWarning, match="no user attribute or objective 'sise'"):
        study = run(AlgorankSampler(advisor, constraints={"sise": {"max": 4}}), with_size, 1)
    assert details_of(study, advisor).best is None


def two_objectives(trial):
    return with_size(trial), trial.user_attrs["size"]


@pytest.mark.slow
def test_the_sessions_front_is_the_studys(advisor):
    study = run(AlgorankSampler(advisor, seed=0), two_objectives, 6, ["maximize", "minimize"])
    front = {(each.score, each.metrics["values_1"]) for each in details_of(study, advisor).front}
    assert front == {tuple(trial.values) for trial in study.best_trials}
    assert len(front) > 1


def test_past_objectives_pair_up_by_name():
    def named(names, sampler, trials):
        def function(trial):
            x = trial.suggest_float("x", 0, 1)
            return [{"gain": -abs(x - 0.8), "other": -abs(x - 0.1)}[name] for name in names]

        study = optuna.create_study(directions=["maximize"] * len(names), sampler=sampler)
        study.set_metric_names(names)
        study.optimize(function, n_trials=trials)
        return study

    earlier = named(["other", "gain"], RandomSampler(0), 20)
    assert named(["gain"], AlgorankSampler.from_studies(earlier), 1).best_params["x"] > 0.6


def test_what_is_no_study_is_refused():
    with pytest.raises(InvalidInput, match="not int"):
        AlgorankSampler.from_studies([1])


def test_a_study_keeps_its_group_and_time_for_when_it_is_a_past_one(past):
    study = run(AlgorankSampler.from_studies(past, group="acme", time="2025-03"), trials=1)
    (dataset,) = read_results(as_history([study]))[0].datasets
    assert (dataset.group, dataset.time.isoformat()) == ("acme", "2025-03-01T00:00:00+00:00")
