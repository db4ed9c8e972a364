"""An Optuna study whose first four trials come from a session. TPE goes on. It needs no server."""

import optuna
import pandas as pd
from sklearn.datasets import load_breast_cancer
from svm_history import SETTINGS, evaluate, measure_history

from algorank import Advisor, AlgorankSampler

X, y = load_breast_cancer(return_X_y=True)


def objective(trial):
    parameters = {
        "C": trial.suggest_float("C", 0.01, 1000, log=True),
        "gamma": trial.suggest_float("gamma", 0.0001, 10, log=True),
    }
    score, _ = evaluate(parameters, X, y)
    return score


# In the layout of scikit-learn's `cv_results_`, which gives each row's parameters.
history = pd.DataFrame(
    {
        "dataset": row["dataset"],
        "params": SETTINGS[row["algorithm"]],
        "mean_test_score": row["score"],
    }
    for row in measure_history()
)
advisor = Advisor(history, metric="accuracy", direction="maximize", family="SVC")

sampler = AlgorankSampler(advisor, budget={"tests": 4})
study = optuna.create_study(direction="maximize", sampler=sampler)
study.optimize(objective, n_trials=12)
print(f"Best: {study.best_params}, accuracy {study.best_value:.3f}")
