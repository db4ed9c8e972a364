"""However Optuna runs a study, the session's results are the study's trials."""

import pickle

import optuna
import pytest
from optuna import pruners
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import TrialState

from algorank import Advisor, AlgorankSampler
from algorank.formats import read_results
from support.described import add_history, advisor_of
from support.studies import as_history, assert_session_equals_study, objective, past_studies

pytestmark = pytest.mark.filterwarnings(
    "ignore::optuna.exceptions.ExperimentalWarning", "ignore:The default model is not ready"
)

ALGORITHMS = [
    {"name": f"b{depth}", "parameters": {"rate": 0.01, "kind": "b", "depth": depth}}
    for depth in range(9, 0, -1)
]
PRUNERS = {
    "hyperband": lambda: pruners.HyperbandPruner(1, 3),
    "median": lambda: pruners.MedianPruner(n_startup_trials=1),
    "nop": pruners.NopPruner,
    "patient": lambda: pruners.PatientPruner(None, patience=0),
    "percentile": lambda: pruners.PercentilePruner(25, n_startup_trials=1),
    "halving": lambda: pruners.SuccessiveHalvingPruner(1),
    "threshold": lambda: pruners.ThresholdPruner(lower=-2.5),
    "wilcoxon": lambda: pruners.WilcoxonPruner(p_threshold=0.3, n_startup_steps=0),
}


@pytest.fixture(scope="module")
def history():
    return as_history(past_studies(2))


@pytest.fixture(scope="module")
def advisors(history):
    return {"listed": advisor_of(ALGORITHMS), "space": Advisor(read_results(history)[0])}


@pytest.fixture(scope="module")
def scenarios(client, history, tmp_path_factory):
    upload = tmp_path_factory.mktemp("upload") / "studies"
    upload.write_text(history.model_dump_json())
    client.import_file("optuna-space", upload)
    add_history(client, "optuna-listed", ALGORITHMS, "score")
    return {kind: client.recommender(f"optuna-{kind}") for kind in ("listed", "space")}


@pytest.fixture(params=["advisors listed", "advisors space", "scenarios listed", "scenarios space"])
def host(request):
    where, kind = request.param.split()
    return request.getfixturevalue(where)[kind]


@pytest.fixture
def open_study(tmp_path):
    """Each call stands for a process: it shares only the journal file with the others."""

    def opened(host, **options):
        return optuna.create_study(
            study_name="new",
            direction="maximize",
            storage=JournalStorage(JournalFileBackend(str(tmp_path / "study.log"))),
            sampler=AlgorankSampler(host, seed=0),
            load_if_exists=True,
            **options,
        )

    return opened


def reporting(trial):
    value = objective(trial)
    for step in range(3):
        trial.report(-step - trial.number, step)
        if trial.should_prune():
            raise optuna.TrialPruned
    return value


def test_all_built_in_pruners_are_listed():
    built_in = {getattr(pruners, name) for name in pruners.__all__} - {pruners.BasePruner}
    assert {type(create()) for create in PRUNERS.values()} == built_in


@pytest.mark.parametrize("kind", ["listed", "space"])
@pytest.mark.parametrize("pruner", PRUNERS)
def test_with_each_pruner(advisors, kind, pruner):
    sampler = AlgorankSampler(advisors[kind])
    study = optuna.create_study(direction="maximize", sampler=sampler, pruner=PRUNERS[pruner]())
    study.optimize(reporting, n_trials=3)
    assert_session_equals_study(study, advisors[kind])
    if pruner in ("median", "patient", "percentile", "threshold"):
        assert study.get_trials(states=[TrialState.PRUNED])


@pytest.mark.slow
def test_with_threads_and_hyperband(host, open_study):
    study = open_study(host, pruner=PRUNERS["hyperband"]())
    study.optimize(reporting, n_trials=6, n_jobs=3)
    assert len({str(trial.params) for trial in study.trials}) == 6
    assert_session_equals_study(study, host)


@pytest.mark.slow
def test_after_ctrl_c_the_test_is_offered_again(host, open_study):
    def interrupted(trial):
        objective(trial)
        raise KeyboardInterrupt

    study = open_study(host)
    study.optimize(objective, n_trials=1)
    with pytest.raises(KeyboardInterrupt):
        study.optimize(interrupted, n_trials=1)
    assert_session_equals_study(study, host, leaving_out=[1])
    resumed = open_study(host)
    resumed.optimize(objective, n_trials=1)
    assert resumed.trials[2].params == resumed.trials[1].params
    assert_session_equals_study(resumed, host, leaving_out=[1])


@pytest.mark.slow
def test_processes_share_a_storage_and_tell_each_others_trials(host, open_study):
    unused = isinstance(host, Advisor) and pickle.dumps(host)
    one, other = open_study(host), open_study(pickle.loads(unused) if unused else host)
    for _ in range(2):
        trials = [one.ask(), other.ask()]
        values = [objective(trial) for trial in trials]
        other.tell(trials[0].number, values[0])
        one.tell(trials[1].number, values[1])
    assert len({str(trial.params) for trial in one.trials}) == 4
    third_host = pickle.loads(unused) if unused else host
    third = open_study(third_host)
    third.optimize(objective, n_trials=1)
    assert_session_equals_study(third, third_host)
