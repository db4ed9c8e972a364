"""A conditional space of scikit-learn classifiers, really run on small public tables."""

import time
import warnings
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import sklearn
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import minmax_scale, scale
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from public_datasets import TARGET, public_datasets
from space_peers import run_optuna

ROWS, COLUMNS = 300, 40
TABLES = (
    "spambase phoneme satimage vehicle-silhouettes german-credit image-segments credit-scoring "
    "cells job-scheduling orange-juice"
)
RANDOM_TRIALS, STUDY_TRIALS = 300, 50
MODELS = {
    "svc": partial(SVC, max_iter=5000, coef0=1),
    "knn": partial(KNeighborsClassifier, algorithm="kd_tree"),
    "tree": partial(DecisionTreeClassifier, random_state=0),
    "ridge": RidgeClassifier,
}


def _number(kind: str, low: float, high: float, **when: list[str]) -> dict:
    return {"type": kind, "low": low, "high": high, "log": True, "when": when}


def _choice(*choices: str, **when: list[str]) -> dict:
    return {"type": "categorical", "choices": list(choices), "when": when}


SPACE = {
    "model": _choice(*MODELS),
    "scaler": _choice("none", "standard", "minmax"),
    "C": _number("float", 1e-3, 1e4, model=["svc"]),
    "kernel": _choice("rbf", "poly", "sigmoid", model=["svc"]),
    "gamma": _number("float", 1e-5, 10.0, model=["svc"]),
    "degree": _number("int", 2, 4, kernel=["poly"]),
    "n_neighbors": _number("int", 1, 60, model=["knn"]),
    "weights": _choice("uniform", "distance", model=["knn"]),
    "max_depth": _number("int", 1, 20, model=["tree"]),
    "min_samples_leaf": _number("int", 1, 40, model=["tree"]),
    "max_features": _number("float", 0.1, 1.0, model=["tree"]),
    "alpha": _number("float", 1e-4, 1e4, model=["ridge"]),
}


class RealRuns:
    """As a `Surrogate`. `top` is the best of random trials and the table's own past study."""

    def __init__(self, packages: Path, folder: Path) -> None:
        """The studies are run once, and kept in `folder`."""
        self.name, self.space, self._packages = "sklearn", SPACE, packages
        listed = {
            each.name: each for use in ("starter", "benchmark") for each in public_datasets(use)
        }
        self._tables = {name: listed[name] for name in TABLES.split()}
        self._rows = cache(self._load)
        if not (path := folder / f"{self.name}.csv").exists():
            self._run_studies().to_csv(path, index=False)
        runs = pd.read_csv(path)
        self.studies = runs[~runs["is_random"]].drop(columns="is_random")
        self.datasets = pd.DataFrame(
            {
                "top": runs.groupby("dataset")["accuracy"].max(),
                "median": runs[runs["is_random"]].groupby("dataset")["accuracy"].median(),
            }
        ).query("top > median")
        self.datasets["fold"] = np.arange(len(self.datasets)) % 5 + 1

    def measure(self, dataset: str, parameters: dict) -> dict[str, float]:
        """Three-fold accuracy. A fit that fails gets none right."""
        scaled, y = self._rows(dataset)
        settings = dict(parameters)
        build, X = MODELS[settings.pop("model")], scaled[settings.pop("scaler")]
        began, right = time.process_time(), 0
        with warnings.catch_warnings(action="ignore"), sklearn.config_context(assume_finite=True):
            for train, test in KFold(3).split(X):
                try:
                    right += (
                        build(**settings).fit(X[train], y[train]).predict(X[test]) == y[test]
                    ).sum()
                except ValueError:
                    continue
        return {"accuracy": float(right / len(y)), "runtime": time.process_time() - began}

    def _load(self, dataset: str) -> tuple[dict[str, np.ndarray], np.ndarray]:
        frame = self._tables[dataset].load(self._packages).head(ROWS)
        y = pd.factorize(frame.pop(TARGET))[0]
        X = pd.get_dummies(frame).astype(float).iloc[:, :COLUMNS]
        X = X.fillna(X.median()).fillna(0).to_numpy()
        return {"none": X, "standard": scale(X), "minmax": minmax_scale(X)}, y

    def _run_studies(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"dataset": name, "is_random": is_random, **row}
            for seed, name in enumerate(self._tables, start=10**6)
            for is_random, trials in ((True, RANDOM_TRIALS), (False, STUDY_TRIALS))
            for row in run_optuna(
                SPACE, partial(self.measure, name), trials, seed, is_random=is_random
            )
        )
