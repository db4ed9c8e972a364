"""Tables, descriptions and badly behaved estimators for the runner's tests."""

import os
import signal
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

from algorank.metafeatures import define_problem
from algorank.processes import CallFailed, OutOfTime
from algorank.records import Algorithm
from algorank.runner import evaluators
from algorank.runner.loop import Evaluator
from algorank.runner.splits import make_splits
from algorank.runner.trials import Trial
from algorank.runner.validation import Validation

NAP_SECONDS = 0.02
UNRULY = "support.runner.Unruly"
LINEAR = {"class": "sklearn.linear_model.LogisticRegression"}
STUMP = {"class": "sklearn.tree.DecisionTreeClassifier", "params": {"max_depth": 1}}
KNN = {"class": "sklearn.neighbors.KNeighborsClassifier"}
BOOSTER = {
    "class": "algorank.runner.learners.LightGBMClassifier",
    "params": {"learning_rate": 0.3, "leaves": 4},
    "encode": "native",
}
DUMMY = {"class": "sklearn.dummy.DummyClassifier"}


class Unruly(DummyClassifier):
    """Misbehaves in `fit`, on more than `above` rows. It writes its process id to `marker`."""

    def __init__(self, act="raise", above=0, marker=None):
        super().__init__()
        self.act, self.above, self.marker = act, above, marker

    def fit(self, X, y):
        if len(y) > self.above:
            if self.marker:
                Path(self.marker).write_text(str(os.getpid()))
            getattr(self, f"_{self.act}")()
        return super().fit(X, y)

    def _raise(self):
        raise RuntimeError("no fit today")

    def _exit(self):
        os._exit(3)

    def _print(self):
        print("chatter", flush=True)

    def _spin(self):
        while True:
            pass

    def _hang(self):
        signal.signal(signal.SIGUSR1, signal.SIG_IGN)  # as native code is deaf to it
        time.sleep(600)

    def _nap(self):
        time.sleep(NAP_SECONDS)

    def _hog(self):
        self.held_ = np.ones(100_000_000)
        time.sleep(600)


class Dawdler(LogisticRegression):
    """Takes 0.7 s to predict 1,000 rows."""

    def predict_proba(self, X):
        time.sleep(0.7 * (len(X) == 1000))
        return super().predict_proba(X)


def unruly(act, **params):
    return {"class": UNRULY, "params": {"act": act, **params}}


def marked_process(marker):
    """The process in which an `Unruly` is at work, once it is."""
    written = marker.exists() and marker.read_text()
    return written and psutil.Process(int(written))


class LocalEvaluator(Evaluator):
    """A `ProcessEvaluator` that is its own child, which saves the start of one."""

    workers = 1

    def submit(self, trial):
        ended = Future()
        ended.set_result(evaluators._measure(trial, self))
        return ended

    def fit(self, objective, algorithm, deadline):
        with ThreadPoolExecutor(1) as thread:
            call = self.ready(objective, deadline)
            return thread.submit(call, "fit", (objective.configuration(algorithm),), {}, deadline)

    def shrink(self, workers):
        pass

    def load(self, objective):
        return []

    def ready(self, objective, deadline):
        def call(method, args, options, seconds):
            try:
                return getattr(objective, method)(*args, **options)
            except (Exception, OutOfTime) as error:
                raise CallFailed.from_error(error) from error

        return call


def trial_of(validation, estimator, sample_size=None, **limits):
    return Trial(validation, Algorithm("tested", estimator=estimator), sample_size, **limits)


def measure(validation, estimator, sample_size=None, *, on=None, **limits):
    trial = trial_of(validation, estimator, sample_size, **limits)
    return (on or LocalEvaluator()).submit(trial).result()


def messy_table(rows=120, seed=0):
    """`label` and `amount` follow from `size` and `colour`. There are gaps, a key and dates."""
    rng = np.random.default_rng(seed)
    size, colour = rng.normal(size=rows), rng.choice(["red", "green", "blue"], rows)
    signal = size + 1.5 * (colour == "red") - 0.5
    table = pd.DataFrame(
        {
            "id": [f"k{number:04}" for number in range(rows)],
            "size": size,
            "colour": colour,
            "noise": rng.normal(size=rows),
            "day": pd.date_range("2020-01-01", periods=rows).strftime("%Y-%m-%d"),
            "label": np.where(signal > 0, "yes", "no"),
            "amount": 1000 * signal,
        }
    )
    table.loc[::17, "noise"] = np.nan
    table.loc[::29, "colour"] = None
    return table


def classification_table(rows=120, seed=0):
    return messy_table(rows, seed).drop(columns="amount")


def validation_of(table=None, target="label", scoring="accuracy", folds=3):
    problem = define_problem(classification_table() if table is None else table, target)
    splits = make_splits(problem.y.to_numpy(), problem.task == "classification", folds, seed=0)
    return Validation(problem, splits, scoring, allow=[UNRULY])
