"""Model selection inside scikit-learn. It learns from the starter, or from a scenario you name."""

import sys

import pandas as pd
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

from algorank import AlgorankSearchCV

X, y = load_breast_cancer(return_X_y=True, as_frame=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

scenario = sys.argv[1] if len(sys.argv) > 1 else None
search = AlgorankSearchCV(scenario=scenario, n_iter=4).fit(X_train, y_train)

results = pd.DataFrame(search.cv_results_)
print(results[["param_algorithm", "mean_test_score", "mean_fit_time"]].to_string())
print(f"Best: {search.best_params_['algorithm']}, accuracy {search.score(X_test, y_test):.3f}")
