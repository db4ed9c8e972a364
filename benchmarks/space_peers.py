"""Optuna's samplers on a space in algorank's form."""

import warnings
from collections.abc import Callable

import numpy as np
import optuna
import pandas as pd

optuna.logging.set_verbosity(optuna.logging.ERROR)
warnings.filterwarnings("ignore", "`constraints_func`")
warnings.filterwarnings("ignore", category=optuna.exceptions.ExperimentalWarning)

Measure = Callable[[dict], dict[str, float]]
WARM_TRIALS = 10


def suggest(trial: optuna.Trial, space: dict) -> dict:
    """Parents come before the parameters that depend on them in all our spaces."""
    point = {}
    for name, each in space.items():
        if not all(point.get(parent) in values for parent, values in each.get("when", {}).items()):
            continue
        if each["type"] == "categorical":
            point[name] = trial.suggest_categorical(name, each["choices"])
        else:
            ask = trial.suggest_int if each["type"] == "int" else trial.suggest_float
            point[name] = ask(name, each["low"], each["high"], log=each.get("log", False))
    return point


def point_of(row: dict, space: dict) -> dict:
    """From a row of a table of studies."""
    cast = {"int": int, "float": float, "categorical": lambda choice: choice}
    return {
        name: cast[d["type"]](row[name]) for name, d in space.items() if pd.notna(row.get(name))
    }


def past_winners(studies: pd.DataFrame, space: dict, seed: int) -> list[dict]:
    """The best trials of ten past studies, drawn at random."""
    best = studies.loc[studies.groupby("dataset")["accuracy"].idxmax()].to_dict("records")
    drawn = np.random.default_rng(seed).permutation(len(best))[:WARM_TRIALS]
    return [point_of(best[at], space) for at in drawn]


def run_optuna(
    space: dict,
    measure: Measure,
    trials: int,
    seed: int,
    *,
    first: list[dict] | None = None,
    is_random: bool = False,
    most_seconds: float | None = None,
    also_runtime: bool = False,
    target: float | None = None,
) -> list[dict]:
    """A row for each trial, with its parameters and metrics. The default sampler is TPE."""
    over = None if most_seconds is None else lambda t: [t.user_attrs["runtime"] - most_seconds]
    tpe = optuna.samplers.TPESampler(seed=seed, constraints_func=over)
    study = optuna.create_study(
        directions=["maximize", "minimize"] if also_runtime else ["maximize"],
        sampler=optuna.samplers.RandomSampler(seed) if is_random else tpe,
    )
    for point in first or []:
        study.enqueue_trial(point)
    rows = []
    for number in range(trials):
        trial = study.ask()
        point = suggest(trial, space)
        metrics = measure(point)
        trial.set_user_attr("runtime", metrics["runtime"])
        study.tell(trial, [metrics["accuracy"], *[metrics["runtime"]] * also_runtime])
        rows.append({"trial": number, **point, **metrics})
        if target is not None and metrics["accuracy"] >= target:
            break
    return rows
