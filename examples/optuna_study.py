"""An Optuna study whose first four trials come from a session. TPE goes on from there."""

import optuna
from sklearn.datasets import load_breast_cancer
from svm_history import SCENARIO, evaluate, record_history

from algorank import AlgorankSampler, Client

X, y = load_breast_cancer(return_X_y=True)


def objective(trial):
    parameters = {
        "C": trial.suggest_float("C", 0.01, 1000, log=True),
        "gamma": trial.suggest_float("gamma", 0.0001, 10, log=True),
    }
    score, _ = evaluate(parameters, X, y)
    return score


with Client() as client:
    record_history(client)

sampler = AlgorankSampler(SCENARIO, budget={"tests": 4})
study = optuna.create_study(direction="maximize", sampler=sampler)
study.optimize(objective, n_trials=12)
print(f"Best: {study.best_params}, accuracy {study.best_value:.3f}")
