"""Runs one peer of search.py on one table, in the peers' own environment.

    python search_peers.py {flaml,flaml-catboost,autogluon} TASK SECONDS TRAIN TEST OUT

It writes the predictions to OUT, and prints the seconds of the fit. A peer's clock starts once its
libraries are imported and the file is read.
"""

import sys
import tempfile
import time
import warnings
from typing import Any

import pandas as pd

TARGET = "target"
METRICS = {"classification": "accuracy", "regression": "rmse"}


def flaml(train: pd.DataFrame, test: pd.DataFrame, task: str, seconds: float) -> tuple:
    from flaml import AutoML

    started = time.monotonic()
    automl = AutoML(metric=METRICS[task], n_jobs=1, seed=0, verbose=0)
    automl.fit(dataframe=train, label=TARGET, task=task, time_budget=seconds)
    return time.monotonic() - started, automl.predict(test)


def flaml_as_installed(*contest: Any) -> tuple:
    """`flaml[automl]` brings LightGBM and XGBoost. It also uses CatBoost where it finds that."""
    sys.modules["catboost"] = None
    return flaml(*contest)


def autogluon(train: pd.DataFrame, test: pd.DataFrame, task: str, seconds: float) -> tuple:
    import catboost  # noqa: F401
    import lightgbm  # noqa: F401
    import xgboost  # noqa: F401
    from autogluon.tabular import TabularPredictor

    classes = "binary" if train[TARGET].nunique() == 2 else "multiclass"
    kind = classes if task == "classification" else task
    with tempfile.TemporaryDirectory() as folder:
        started = time.monotonic()
        predictor = TabularPredictor(TARGET, kind, METRICS[task], folder, verbosity=0)
        predictor.fit(train, time_limit=seconds, num_cpus=1)
        return time.monotonic() - started, predictor.predict(test)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    peer, task, seconds, train, test, out = sys.argv[1:]
    run = {"flaml": flaml_as_installed, "flaml-catboost": flaml, "autogluon": autogluon}[peer]
    spent, predicted = run(pd.read_csv(train), pd.read_csv(test), task, float(seconds))
    pd.DataFrame({TARGET: list(predicted)}).to_csv(out, index=False)
    print(spent)
