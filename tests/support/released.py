"""What each release stored, as `fixtures/record_release.py` recorded it."""

import json
from pathlib import Path

import pytest

RELEASES = sorted((Path(__file__).parents[1] / "fixtures" / "releases").iterdir())
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
TASKS = {"classification": "label", "regression": "amount"}  # and their targets


def recorded(release, name):
    return json.loads((release / f"{name}.json").read_text())


def objective(trial):
    return 1 / (1 + trial.suggest_float("C", 0.01, 100, log=True))
