"""scikit-learn estimators that can keep to a deadline. Descriptions name them by this package."""

from algorank.runner.learners.boosters import (
    CatBoostClassifier,
    CatBoostRegressor,
    LightGBMClassifier,
    LightGBMRegressor,
    XGBoostClassifier,
    XGBoostRegressor,
)
from algorank.runner.learners.forests import ForestClassifier, ForestRegressor
from algorank.runner.learners.kernel_ridge import KernelRidgeClassifier, KernelRidgeRegressor
from algorank.runner.learners.network import NetworkClassifier, NetworkRegressor

__all__ = [
    "CatBoostClassifier",
    "CatBoostRegressor",
    "ForestClassifier",
    "ForestRegressor",
    "KernelRidgeClassifier",
    "KernelRidgeRegressor",
    "LightGBMClassifier",
    "LightGBMRegressor",
    "NetworkClassifier",
    "NetworkRegressor",
    "XGBoostClassifier",
    "XGBoostRegressor",
]
