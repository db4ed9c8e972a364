"""algorank inside scikit-learn and Optuna."""
