import pickle
from functools import partial

import optuna
import pytest
from optuna.samplers import PartialFixedSampler, RandomSampler
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import TrialState

from algorank import Advisor, AlgorankSampler
from algorank.errors import InvalidInput
from algorank.integrations.optuna_sampler import sampler as sampler_module
from support.described import add_history, advisor_of

SETTINGS = {
    "a": {"rate": 0.1, "depth": 3, "kind": None},
    "b": {"rate": "0.5", "depth": 4.0, "kind": "True"},  # as a text file leaves them
    "c": {"rate": 0.9, "depth": 9},
}
ALGORITHMS = [{"name": name, "parameters": values} for name, values in SETTINGS.items()]


@pytest.fixture(scope="module")
def advisor():
    return advisor_of(ALGORITHMS)


@pytest.fixture
def new_study(advisor):
    def create(direction="maximize", **request):
        sampler = AlgorankSampler(advisor, **request)
        return optuna.create_study(direction=direction, sampler=sampler)

    return create


@pytest.fixture
def posted(advisor):
    def results(study, host=advisor):
        details = host.join_session(study.user_attrs["algorank_session"]).details()
        assert details.pending == []
        found = {result.algorithm: (result.status, result.score) for result in details.results}
        return found | dict.fromkeys(details.skipped, "skipped")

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
    assert posted(study) == {"a": ("pruned", None), "b": ("crash", None), "c": ("crash", None)}


def suggest_all(trial, rate="rate", **depths):
    trial.suggest_float(rate, 0, 1)
    trial.suggest_categorical("kind", [None, True])
    return trial.suggest_int("depth", **{"low": 1, "high": 9} | depths)


@pytest.mark.parametrize(
    ("changed", "cause", "credited"),
    [
        (partial(suggest_all, high=5), "depth=9, which the objective does not offer", "ab"),
        (partial(suggest_all, step=2), "depth=4.0, which the objective does not offer", "ac"),
        (partial(suggest_all, low=3, high=3), "does not offer", "a"),
        (partial(suggest_all, rate="learning_rate"), "does not ask for 'rate'", ""),
        (lambda trial: trial.suggest_int("depth", 1, 9), "does not ask for", ""),
    ],
)
def test_only_what_ran_is_credited(new_study, posted, changed, cause, credited):
    study = new_study()
    with pytest.warns(UserWarning, match=cause):
        study.optimize(changed, n_trials=3)
    assert posted(study) == {
        name: ("ok", values["depth"]) if name in credited else "skipped"
        for name, values in SETTINGS.items()
    }
    for trial in study.trials:
        assert trial.distributions["depth"]._contains(trial.params["depth"])


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
def test_a_wrapping_sampler_moves_on_from_what_it_overrides(new_study, posted):
    study = new_study()
    study.sampler = PartialFixedSampler({"depth": 4}, study.sampler)
    with pytest.warns(UserWarning, match="but the trial had 4"):
        study.optimize(objective, n_trials=3)
    assert posted(study) == {"a": "skipped", "b": ("ok", 0.5), "c": "skipped"}


@pytest.mark.filterwarnings("ignore:Choices for a categorical")
def test_tuples_and_a_parameter_called_algorithm_are_values_like_any_other(posted):
    def neighbours(trial):
        trial.suggest_categorical("algorithm", ["brute", "kd_tree"])
        return sum(trial.suggest_categorical("shape", [(1,), (2, 3)]))

    values = {"algorithm": "kd_tree", "shape": [2, 3]}
    advisor = advisor_of([{"name": "knn", "parameters": values}])
    study = optuna.create_study(direction="maximize", sampler=AlgorankSampler(advisor))
    study.optimize(neighbours, n_trials=1)
    assert study.best_params == {"algorithm": "kd_tree", "shape": (2, 3)}
    assert posted(study, advisor) == {"knn": ("ok", 5)}


def test_the_fallback_sees_only_its_own_trials_and_a_finished_session_needs_no_server(
    new_study, advisor, monkeypatch
):
    class Watched(RandomSampler):
        def before_trial(self, study, trial):
            calls.append(("before", trial.number))

        def after_trial(self, study, trial, state, values):
            calls.append(("after", trial.number))

    calls, request = [], {"budget": {"tests": 1}}
    study = new_study(fallback=Watched(), **request)
    study.optimize(objective, n_trials=2)
    assert calls == [("before", 1), ("after", 1)]
    monkeypatch.setattr(sampler_module, "connect", None)
    study.sampler = AlgorankSampler("unreachable", **request)
    study.optimize(objective, n_trials=1)
    assert study.trials[-1].state == TrialState.COMPLETE


def test_enqueued_trials_are_not_posted(new_study, posted):
    study = new_study(budget={"tests": 1})
    study.enqueue_trial({"rate": 0.7, "depth": 2, "kind": "x"})
    for rate in (0.6, 0.8, 1.0):  # as often as a session offers a test that is given back
        study.enqueue_trial({"rate": rate})
    study.optimize(objective, n_trials=5)
    assert posted(study) == {"a": ("ok", 0.1)}


@pytest.mark.filterwarnings("ignore:The default model is not ready")
def test_on_a_server_open_trials_differ_and_a_pickled_study_goes_on(client, scenario_name, posted):
    sampler = AlgorankSampler(add_history(client, scenario_name, ALGORITHMS), url=client.url)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    trials = [study.ask(), study.ask()]
    for trial, value in [(trial, objective(trial)) for trial in trials]:
        study.tell(trial, value)
    resumed = pickle.loads(pickle.dumps(study))
    resumed.optimize(objective, n_trials=1)
    assert posted(resumed, client) == {"a": ("ok", 0.1), "b": ("ok", 0.5), "c": ("ok", 0.9)}


def test_a_pickled_study_takes_its_advisor_and_its_session_along(new_study):
    study = new_study()
    study.optimize(objective, n_trials=1)
    resumed = pickle.loads(pickle.dumps(study))
    resumed.optimize(objective, n_trials=2)
    assert [trial.value for trial in resumed.trials] == [0.1, 0.5, 0.9]
    assert resumed.user_attrs == study.user_attrs


def test_a_fresh_advisor_goes_on_from_the_trials_of_a_stored_study(tmp_path, posted):
    def resume(trials, algorithms=ALGORITHMS, **request):
        advisor, storage = advisor_of(algorithms), JournalStorage(JournalFileBackend(log))
        stored = {"study_name": "s", "storage": storage, "load_if_exists": True}
        sampler = AlgorankSampler(advisor, **request)
        study = optuna.create_study(direction="maximize", sampler=sampler, **stored)
        study.optimize(objective, n_trials=trials)
        return posted(study, advisor), [trial.value for trial in study.trials]

    log = str(tmp_path / "study.log")
    resume(1)
    results, values = resume(2, budget={"tests": 2})
    assert results == {"a": ("ok", 0.1), "b": ("ok", 0.5)}
    assert values[:2] == [0.1, 0.5]
    assert values[2] != 0.9  # the earlier trial counted towards the budget
    with pytest.warns(UserWarning, match="A trial is not posted"):
        assert resume(1, ALGORITHMS[1:])[0] == {"b": ("ok", 0.5), "c": ("ok", 0.9)}


@pytest.mark.slow
@pytest.mark.usefixtures("silent_url")
@pytest.mark.filterwarnings("ignore:The model knows these metafeatures")
def test_with_no_server_a_pickled_study_on_a_starter_repeats_no_test():
    names = [algorithm.name for algorithm in Advisor("starter-regression").algorithms()]

    def by_name(trial):
        return names.index(trial.suggest_categorical("algorithm", names)) / 100

    def new_study():
        sampler = AlgorankSampler("starter-regression")
        return optuna.create_study(direction="maximize", sampler=sampler)

    unbroken, broken = new_study(), new_study()
    unbroken.optimize(by_name, n_trials=4)
    broken.optimize(by_name, n_trials=2)
    resumed = pickle.loads(pickle.dumps(broken))
    resumed.optimize(by_name, n_trials=2)
    assert [trial.value for trial in resumed.trials] == [trial.value for trial in unbroken.trials]


def test_a_misspelt_field_is_refused_at_once(advisor):
    with pytest.raises(TypeError, match="buget"):
        AlgorankSampler(advisor, buget={"tests": 1})


def test_a_study_in_the_other_direction_is_refused(new_study):
    with pytest.raises(InvalidInput, match="direction='maximize'"):
        new_study("minimize").optimize(objective, n_trials=1)
