import pickle

import optuna
import pytest
from optuna.samplers import RandomSampler

from algorank import AlgorankSampler
from algorank.errors import InvalidInput
from support.described import add_history

SETTINGS = {
    "a": {"rate": 0.1, "depth": 3, "kind": None},
    "b": {"rate": "0.5", "depth": 4.0, "kind": "True"},  # as a text file leaves them
    "c": {"rate": 0.9, "depth": 9},
}

pytestmark = pytest.mark.filterwarnings("ignore:The default model is not ready")


@pytest.fixture
def new_study(server, client, scenario_name):
    algorithms = [{"name": name, "parameters": values} for name, values in SETTINGS.items()]
    add_history(client, scenario_name, algorithms)

    def create(direction="maximize", **request):
        sampler = AlgorankSampler(scenario_name, url=server.url, **request)
        return optuna.create_study(direction=direction, sampler=sampler)

    return create


@pytest.fixture
def posted(client):
    def results(study):
        details = client.join_session(study.user_attrs["algorank_session"]).details()
        assert details.pending == []
        return {result.algorithm: (result.status, result.score) for result in details.results}

    return results


def objective(trial):
    trial.suggest_int("depth", 1, 9)
    trial.suggest_categorical("kind", [None, True, "x"])
    return trial.suggest_float("rate", 0, 1)


def test_trials_are_the_tests_of_a_session_and_then_the_fallbacks(new_study, posted):
    study = new_study(budget={"tests": 2}, candidates=["a", "b"], fallback=RandomSampler(0))
    study.optimize(objective, n_trials=4)
    assert [trial.params for trial in study.trials[:2]] == [
        {"rate": 0.1, "depth": 3, "kind": None},
        {"rate": 0.5, "depth": 4, "kind": True},
    ]
    assert len({trial.value for trial in study.trials}) == 4
    assert posted(study) == {"a": ("ok", 0.1), "b": ("ok", 0.5)}


def test_failed_and_pruned_trials_are_posted_as_such(new_study, posted):
    def troubled(trial):
        name = trial.suggest_categorical("algorithm", list(SETTINGS))
        if name == "c":
            return float("inf")
        raise optuna.TrialPruned if name == "a" else ZeroDivisionError

    study = new_study()
    study.optimize(troubled, n_trials=3, catch=ZeroDivisionError)
    assert posted(study) == {"a": ("other", None), "b": ("crash", None), "c": ("crash", None)}


def test_a_value_outside_the_range_never_scores_for_the_algorithm(new_study, posted):
    study = new_study(candidates=["a", "c"])
    with pytest.warns(UserWarning, match="'c' has depth=9"):
        study.optimize(lambda trial: trial.suggest_int("depth", 1, 5), n_trials=2)
    assert posted(study) == {"a": ("ok", 3), "c": ("not_applicable", None)}


def test_enqueued_trials_are_not_posted(new_study, posted):
    study = new_study(budget={"tests": 1})
    study.enqueue_trial({"rate": 0.7, "depth": 2, "kind": "x"})
    study.enqueue_trial({"rate": 0.8})
    study.optimize(objective, n_trials=3)
    assert posted(study) == {"a": ("ok", 0.1)}


def test_open_trials_get_different_tests_and_a_pickled_study_goes_on(new_study, posted):
    study = new_study()
    trials = [study.ask(), study.ask()]
    for trial, value in [(trial, objective(trial)) for trial in trials]:
        study.tell(trial, value)
    resumed = pickle.loads(pickle.dumps(study))
    resumed.optimize(objective, n_trials=1)
    assert posted(resumed) == {"a": ("ok", 0.1), "b": ("ok", 0.5), "c": ("ok", 0.9)}


def test_a_study_in_the_other_direction_is_refused(new_study):
    with pytest.raises(InvalidInput, match="direction='maximize'"):
        new_study("minimize").optimize(objective, n_trials=1)
