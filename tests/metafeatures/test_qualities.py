"""OpenML's stored qualities come with scikit-learn's test data, beside the datasets."""

import gzip
import json
import math
from importlib.resources import files

import arff
import pandas as pd
import pytest

from algorank.metafeatures import define_problem, extract

pytestmark = pytest.mark.slow

WEKA_LANDMARKERS = ("AUC", "ErrRate", "Kappa")


def read_stored(openml_id, prefix):
    folder = files("sklearn.datasets.tests.data.openml") / f"id_{openml_id}"
    (path,) = (path for path in folder.iterdir() if path.name.startswith(prefix))
    return gzip.decompress(path.read_bytes()).decode()


def stored_table(openml_id):
    content = arff.loads(read_stored(openml_id, "data-"))
    table = pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])
    levels = {name: kind for name, kind in content["attributes"] if isinstance(kind, list)}
    # One file declares the mark of a missing value as a level, which is read as None.
    return table.astype(
        {name: pd.CategoricalDtype(list(filter(None, kind))) for name, kind in levels.items()}
    )


def stored_qualities(openml_id):
    listed = json.loads(read_stored(openml_id, "api-v1-jdq-"))["data_qualities"]["quality"]
    return {
        quality["name"]: float(quality.get("value") or "nan")
        for quality in listed
        if not quality["name"].endswith(WEKA_LANDMARKERS)
    }


def assert_reproduced(stored, table, target):
    ours = extract(define_problem(table, target)).metafeatures
    computed = {name: math.nan if ours.get(name) is None else ours[name] for name in stored}
    assert len(stored) >= 19
    assert computed == pytest.approx(stored, rel=1e-8, nan_ok=True)


@pytest.mark.parametrize(
    ("openml_id", "target"),
    [(61, "class"), (3, "class"), (62, "type"), (561, "class"), (42585, "species")],
)
def test_every_stored_quality_is_reproduced(openml_id, target):
    assert_reproduced(stored_qualities(openml_id), stored_table(openml_id), target)


def test_text_columns_and_gaps_count_as_on_openml():
    # ARFF declares these two as free text. By their values alone they are nominal.
    titanic = stored_table(40945)
    for name in ("boat", "home.dest"):
        titanic[name] += [f" in row {row}" for row in titanic.index]
    assert_reproduced(stored_qualities(40945), titanic, "survived")
