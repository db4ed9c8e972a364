"""`AlgorankSearchCV`, and `algorank search` as `AlgorankClassifier` and `AlgorankRegressor`."""
