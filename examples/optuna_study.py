"""Tunes an SVM with Optuna, learning from the studies of two other datasets. It needs no server."""

from functools import partial

import optuna
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from svm_history import evaluate

from algorank import AlgorankSampler

optuna.logging.set_verbosity(optuna.logging.WARNING)


def objective(trial, X, y):
    parameters = {
        "C": trial.suggest_float("C", 0.01, 1000, log=True),
        "gamma": trial.suggest_float("gamma", 0.0001, 10, log=True),
    }
    score, _ = evaluate(parameters, X, y)
    return score


def tune(load, sampler, trials):
    X, y = load(return_X_y=True)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.optimize(partial(objective, X=X, y=y), n_trials=trials)
    return study


past = [tune(load, optuna.samplers.TPESampler(seed=0), 15) for load in (load_iris, load_wine)]

# A storage's URL, such as "sqlite:///studies.db", serves as well as a list of studies.
study = tune(load_breast_cancer, AlgorankSampler.from_studies(past, seed=0), 5)
print(f"Best: {study.best_params}, accuracy {study.best_value:.3f}")
