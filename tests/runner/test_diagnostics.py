"""Warnings of leaks and repeats, and the columns that matter."""

import numpy as np
import pandas as pd
import pytest

from algorank.metafeatures import define_problem
from algorank.runner import importance
from algorank.runner.diagnostics import diagnose
from algorank.runner.importance import permutation_importance

ROWS = 600
RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=(4, ROWS))
AMOUNTS = np.exp(NOISE[0] + 0.4 * NOISE[1])
CLASSES = np.where(AMOUNTS > 1, "yes", "no")
SUBJECTS = RNG.permutation(ROWS) // 6
LABEL_OF_SUBJECT = RNG.choice(["ill", "well"], 100)[SUBJECTS]


def notes(y=CLASSES, rows=slice(None), groups=None, **columns):
    table = pd.DataFrame({"a": NOISE[0], "b": NOISE[2], **columns, "y": y}).iloc[rows]
    return diagnose(define_problem(table, "y", groups=groups))


@pytest.mark.parametrize("y", [CLASSES, AMOUNTS], ids=["classes", "amounts"])
def test_a_strong_predictor_and_ordinary_levels_raise_no_alarm(y):
    assert notes(y, city=[f"c{n}" for n in SUBJECTS], age=SUBJECTS, row=range(ROWS)) == []


def test_equal_rows_of_a_few_coarse_columns_raise_no_alarm():
    assert notes(a=NOISE[0].round(), b=NOISE[2].round(1)) == []


@pytest.mark.parametrize(
    ("y", "leak"),
    [
        (CLASSES, np.char.upper(CLASSES)),
        (CLASSES, (CLASSES == "yes") + 0.1 * NOISE[3]),
        (CLASSES, np.where(CLASSES == "yes", NOISE[3], np.nan)),
        (CLASSES, (AMOUNTS * 20).astype(int)),
        (AMOUNTS, np.log(AMOUNTS) + 0.01 * NOISE[3]),
    ],
    ids=["a copy", "a noisy copy", "its gaps", "its source", "its logarithm"],
)
def test_a_column_that_gives_the_target_away_is_named(y, leak):
    (note,) = notes(y, refund=leak)
    assert note.startswith("The column 'refund' alone gives 'y' away")


@pytest.mark.parametrize(
    ("y", "name", "cells", "flag"),
    [
        (LABEL_OF_SUBJECT, "who", [f"s{n}" for n in SUBJECTS], "who"),
        (LABEL_OF_SUBJECT, "who", SUBJECTS, "who"),
        (NOISE[3][SUBJECTS], "who", SUBJECTS, "who"),
        (CLASSES, "Patient ID", SUBJECTS, "'Patient ID'"),
        (CLASSES, "user_id", [f"u{n % 450}" for n in range(ROWS)], "user_id"),
    ],
)
def test_subjects_suggest_groups_until_they_are_given(y, name, cells, flag):
    (note,) = notes(y, **{name: cells})
    assert note.endswith(f"--groups {flag}.")
    assert notes(y, groups=name, **{name: cells}) == []


@pytest.mark.parametrize("originals", [500, 25])
def test_copied_rows_suggest_groups(originals):
    more = {"c": NOISE[3], "d": NOISE[1], "e": NOISE[3] ** 2}
    (note,) = notes(LABEL_OF_SUBJECT, rows=np.arange(ROWS) % originals, **more)
    assert "exact copies" in note


@pytest.mark.slow
def test_a_sample_of_a_large_table_finds_a_leak_of_a_rare_class_and_pairs_of_rows():
    rng, rows = np.random.default_rng(0), 100_000
    y = rng.random(rows) < 0.0005
    table = pd.DataFrame({"x": rng.normal(size=rows), "flag": y * 1.0, "y": y})
    table["client"] = rng.permutation(rows) // 2
    groups, leak = diagnose(define_problem(table, "y"))
    assert "--groups client" in groups
    assert "'flag' alone" in leak


class Clock:
    """Time passes only in predictions."""

    def __init__(self, monkeypatch, per_call, per_row):
        self.now, self.per_call, self.per_row = 0.0, per_call, per_row
        monkeypatch.setattr(importance, "time", self)

    def monotonic(self):
        return self.now

    def measure(self, formula, X, outputs, seconds):
        def predict(table):
            self.now += self.per_call + self.per_row * len(table)
            return formula(table).to_numpy()

        truth = formula(X).to_numpy()
        return permutation_importance(
            predict, X, lambda given, rows: np.mean((given - truth[rows]) ** 2), outputs, seconds
        )


def test_importance_is_the_rise_in_loss_and_features_move_together(monkeypatch):
    X = pd.DataFrame({"a": NOISE[0], "t1": NOISE[1], "t2": NOISE[1], "c": pd.Categorical(CLASSES)})
    outputs = {"text": ["t1", "t2"], "c": ["c"], "a": ["a"]}
    found = Clock(monkeypatch, 0.01, 0).measure(
        lambda X: 2 * X["a"] + (X["t1"] - X["t2"]) + (X["c"] == "yes"), X, outputs, seconds=1
    )
    assert list(found) == ["a", "c", "text"]
    assert found == pytest.approx({"a": 2 * 4, "c": 2 * 0.25, "text": 0}, rel=0.15)


@pytest.mark.parametrize(("seconds", "top"), [(1, ["x7", "x123", "x299"]), (0.05, []), (0, [])])
def test_importance_keeps_to_its_time_with_hundreds_of_columns(monkeypatch, seconds, top):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(ROWS, 300))).add_prefix("x")
    clock, outputs = Clock(monkeypatch, 0.02, 5e-5), {name: [name] for name in X}
    found = clock.measure(lambda X: 4 * X["x7"] + 2 * X["x123"] + X["x299"], X, outputs, seconds)
    assert list(found)[:3] == top
    assert clock.now <= seconds
