"""Data files as users write them, and models that are learned from them."""

import io
import pickle

import pandas as pd

from algorank.formats import read_data_file
from algorank.formats.options import DataFileOptions
from algorank.metafeatures import define_problem
from algorank.runner.pipelines import build_pipeline


def write(folder, columns, sep=",", name="data.csv"):
    path = folder / name
    pd.DataFrame(columns).to_csv(path, sep=sep, index=False)
    return path


def learn(path, task=None, **options):
    return define_problem(read_data_file(path, options=DataFileOptions(**options)), "y", task)


def saved_model(problem):
    kind = "Classifier" if problem.task == "classification" else "Regressor"
    pipeline = build_pipeline({"class": f"sklearn.tree.DecisionTree{kind}"}, problem)
    return pickle.loads(pickle.dumps(pipeline.fit(problem.X, problem.y.to_numpy())))


def with_pandas(path, rows=None, sep=","):
    """As pandas reads a file that has only these rows, and so may guess other dtypes."""
    header, *lines = path.read_text().splitlines()
    chosen = lines if rows is None else [lines[row] for row in rows]
    return pd.read_csv(io.StringIO("\n".join([header, *chosen])), sep=sep)


def german(number, places=0):
    return f"{number:,.{places}f}".translate(str.maketrans(",.", ".,"))
