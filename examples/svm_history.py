"""A small history for the other examples: nine SVM settings on three toy datasets."""

from itertools import product

from sklearn import datasets
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

SETTINGS = {
    f"C={C}, gamma={gamma}": {"C": C, "gamma": gamma}
    for C, gamma in product([0.1, 1.0, 100.0], [0.001, 0.03, 1.0])
}


def evaluate(parameters, X, y):
    """The mean accuracy of an SVM over three folds, and the seconds that they took."""
    folds = cross_validate(make_pipeline(StandardScaler(), SVC(**parameters)), X, y, cv=3)
    return folds["test_score"].mean(), (folds["fit_time"] + folds["score_time"]).sum()


def measure_history():
    """A row for each setting on each dataset."""
    past = {
        "iris": datasets.load_iris(return_X_y=True),
        "wine": datasets.load_wine(return_X_y=True),
        "moons": datasets.make_moons(200, noise=0.2, random_state=0),
    }
    results = []
    for (dataset, (X, y)), (algorithm, parameters) in product(past.items(), SETTINGS.items()):
        score, runtime = evaluate(parameters, X, y)
        results.append(
            {"dataset": dataset, "algorithm": algorithm, "score": score, "runtime": runtime}
        )
    return results
