"""What each release stored, as `fixtures/record_release.py` recorded it."""

import json
from pathlib import Path

import pytest
from packaging.version import Version

FOLDER = Path(__file__).parents[1] / "fixtures" / "releases"
RELEASES = sorted(FOLDER.iterdir(), key=lambda folder: Version(folder.name))
TASKS = {"classification": "label", "regression": "amount"}  # and their targets


def releases_from(version):
    since = [folder for folder in RELEASES if Version(folder.name) >= Version(version)]
    return pytest.mark.parametrize("release", since, ids=lambda folder: folder.name)


each_release = releases_from("0.1.0")


def recorded(release, name):
    return json.loads((release / f"{name}.json").read_text())


def outputs(model, rows):
    """A regressor's predictions, or a classifier's probabilities in one list."""
    return getattr(model, "predict_proba", model.predict)(rows).ravel().tolist()


def objective(trial):
    return 1 / (1 + trial.suggest_float("C", 0.01, 100, log=True))
