"""Model selection inside scikit-learn. It learns from the starter, or from a scenario you name."""

import sys

import pandas as pd
from scipy.stats import loguniform
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from algorank import AlgorankSearchCV

X, y = load_breast_cancer(return_X_y=True, as_frame=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

# In place of RandomizedSearchCV, which needs no history.
svm = make_pipeline(StandardScaler(), SVC())
distributions = {"svc__C": loguniform(0.01, 100), "svc__gamma": loguniform(1e-4, 1)}
tuned = AlgorankSearchCV(svm, distributions, n_iter=6).fit(X_train, y_train)
print(f"Tuned: {tuned.best_params_}, accuracy {tuned.score(X_test, y_test):.3f}")

# Without an estimator, it chooses among the pipelines of a history.
scenario = sys.argv[1] if len(sys.argv) > 1 else None
search = AlgorankSearchCV(scenario=scenario, n_iter=4).fit(X_train, y_train)

results = pd.DataFrame(search.cv_results_)
print(results[["param_algorithm", "mean_test_score", "mean_fit_time"]].to_string())
print(f"Best: {search.best_params_['algorithm']}, accuracy {search.score(X_test, y_test):.3f}")
