"""Optuna studies of a small objective with a branch."""

import math

import optuna
from optuna.samplers import RandomSampler

from algorank.formats.studies import PastStudies, PastStudy


def objective(trial, lowest=1e-4):
    """At best 0, with kind "b", rate 0.01 and depth 7."""
    miss = abs(math.log10(trial.suggest_float("rate", lowest, 1, log=True)) + 2)
    if trial.suggest_categorical("kind", ["a", "b"]) == "a":
        return -miss - 2
    return -miss - abs(trial.suggest_int("depth", 1, 9) - 7) / 4


def past_studies(count=3, storage=None):
    studies = []
    for seed in range(count):
        study = optuna.create_study(
            direction="maximize", sampler=RandomSampler(seed), study_name="past", storage=storage
        )
        study.optimize(objective, n_trials=30)
        studies.append(study)
    return studies


def as_history(studies):
    named = (PastStudy.of(s).model_copy(update={"name": f"d{n}"}) for n, s in enumerate(studies))
    return PastStudies(optuna_studies=list(named))


def details_of(study, recommender):
    return recommender.join_session(study.user_attrs["algorank_session"]).details()


def assert_session_equals_study(study, recommender, leaving_out=()):
    """Of trials with the same parameters, the first stands."""
    statuses = {"COMPLETE": "ok", "PRUNED": "pruned", "FAIL": "crash"}
    details = details_of(study, recommender)
    ran = {
        frozenset(trial.params.items()): (
            statuses[trial.state.name],
            trial.values and trial.values[0],
        )
        for trial in reversed(study.trials)
        if trial.number not in leaving_out
    }
    held = {frozenset(r.parameters.items()): (r.status, r.score) for r in details.results}
    assert held == ran
    assert details.pending == []
