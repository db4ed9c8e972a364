"""LightGBM, XGBoost and CatBoost behind one set of parameters."""

from collections.abc import Sequence
from contextlib import suppress
from math import ceil
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from algorank.runner.learners.base import Classifier, IterativeLearner, Regressor, Rows, Stopping

# In rounds times the learning rate, which is how far a booster has moved.
_LEAST, _MOST, _PATIENCE = 0.7, 150, 2
_MOST_FOR_CLASSES = 40  # with over two, each round costs more, and the log loss creeps on for ever
_ROWS_PER_LEAF, _FEW_LEAVES, _ROWS_PER_BIN = 40, 12, 10  # on small tables, more only cost time


class Booster(IterativeLearner):
    """`categorical_features` are the columns that hold the codes of levels. Any may hold NaN."""

    package: ClassVar[str]
    learning_rate: float
    categorical_features: Sequence[int]

    def _limits(self, rows: Rows) -> tuple[int, int, int]:
        rate, most = self.learning_rate, _MOST_FOR_CLASSES if self._class_count > 2 else _MOST
        return ceil(_LEAST / rate), ceil(most / rate), ceil(_PATIENCE / rate)

    def _objective(self, regression: str, binary: str, multiclass: str) -> str:
        return {0: regression, 2: binary}.get(self._class_count, multiclass)


class _LightGBM(Booster):
    package = "lightgbm"

    def __init__(
        self,
        learning_rate: float = 0.1,
        leaves: int = 31,
        min_leaf: int = 20,
        column_share: float = 1.0,
        row_share: float = 1.0,
        l2: float = 0.1,
        random_splits: bool = False,
        loss: Literal["squared", "absolute", "poisson"] = "squared",
        rounds: int | None = None,
        categorical_features: Sequence[int] = (),
        random_state: int | None = None,
    ) -> None:
        self.learning_rate, self.leaves, self.min_leaf = learning_rate, leaves, min_leaf
        self.column_share, self.row_share, self.l2 = column_share, row_share, l2
        self.random_splits, self.loss, self.rounds = random_splits, loss, rounds
        self.categorical_features, self.random_state = categorical_features, random_state

    def _train(self, rows: Rows, held_out: Rows | None, stopping: Stopping) -> None:
        import lightgbm

        params = self._params(rows)
        nominal = list(self.categorical_features)
        train = lightgbm.Dataset(
            rows.X, rows.y, weight=rows.weights, categorical_feature=nominal, params=params
        )
        booster = lightgbm.Booster(params, train)
        if held_out:
            test = train.create_valid(
                held_out.X, held_out.y, weight=held_out.weights, params=params
            )
            booster.add_valid(test, "held_out")
        booster.update()
        while not stopping.ends_after(booster.eval_valid()[0][2] if held_out else None):
            booster.update()
        text = booster.model_to_string(num_iteration=stopping.best_round)
        self.booster_ = lightgbm.Booster(model_str=text)

    def _params(self, rows: Rows) -> dict[str, Any]:
        regression = {"squared": "l2", "absolute": "l1", "poisson": "poisson"}[self.loss]
        objective = self._objective(regression, "binary", "multiclass")
        return {
            "objective": objective,
            "metric": "l2" if objective == "poisson" else objective,
            "num_class": self._class_count if objective == "multiclass" else 1,
            "learning_rate": self.learning_rate,
            "num_leaves": min(self.leaves, max(len(rows.y) // _ROWS_PER_LEAF, _FEW_LEAVES)),
            "max_bin": int(np.clip(len(rows.y) // _ROWS_PER_BIN, 63, 255)),
            "min_data_in_leaf": min(self.min_leaf, max(len(rows.y) // 20, 1)),
            "feature_fraction": self.column_share,
            "bagging_fraction": self.row_share,
            "bagging_freq": 1,
            "lambda_l2": self.l2,
            "extra_trees": self.random_splits,
            "min_data_per_group": 20,
            "bin_construct_sample_cnt": 50_000,
            "force_col_wise": True,  # or it times both ways, and no two fits are the same
            "seed": _seed(self.random_state),
            "verbosity": -1,
        }

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(self.booster_.predict(X))


class _XGBoost(Booster):
    package = "xgboost"

    def __init__(
        self,
        learning_rate: float = 0.1,
        depth: int = 6,
        min_leaf_weight: float = 1.0,
        column_share: float = 1.0,
        row_share: float = 1.0,
        l2: float = 1.0,
        rounds: int | None = None,
        categorical_features: Sequence[int] = (),
        random_state: int | None = None,
    ) -> None:
        self.learning_rate, self.depth, self.min_leaf_weight = learning_rate, depth, min_leaf_weight
        self.column_share, self.row_share, self.l2, self.rounds = (
            column_share,
            row_share,
            l2,
            rounds,
        )
        self.categorical_features, self.random_state = categorical_features, random_state

    def _train(self, rows: Rows, held_out: Rows | None, stopping: Stopping) -> None:
        import xgboost

        objective = self._objective("reg:squarederror", "binary:logistic", "multi:softprob")
        params = {
            "objective": objective,
            "num_class": self._class_count if self._class_count > 2 else 0,
            "eta": self.learning_rate,
            "max_depth": self.depth,
            "min_child_weight": self.min_leaf_weight,
            "colsample_bylevel": self.column_share,
            "subsample": self.row_share,
            "lambda": self.l2,
            "seed": _seed(self.random_state),
            "verbosity": 0,
        }
        train, test = self._matrix(*rows), held_out and self._matrix(*held_out)
        booster = xgboost.Booster(params, [train, test] if test else [train])
        booster.update(train, 0)
        while not stopping.ends_after(float(booster.eval(test).split(":")[-1]) if test else None):
            booster.update(train, stopping.rounds)
        self.booster_ = booster[: stopping.best_round]

    def _matrix(self, X: np.ndarray, y: Any = None, weights: Any = None) -> Any:
        import xgboost

        kinds = ["c" if j in self.categorical_features else "q" for j in range(X.shape[1])]
        return xgboost.DMatrix(X, y, weight=weights, feature_types=kinds, enable_categorical=True)

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return self.booster_.predict(self._matrix(X))


class _CatBoost(Booster):
    package = "catboost"

    def __init__(
        self,
        learning_rate: float = 0.1,
        depth: int = 6,
        l2: float = 3.0,
        rounds: int | None = None,
        categorical_features: Sequence[int] = (),
        random_state: int | None = None,
    ) -> None:
        self.learning_rate, self.depth, self.l2, self.rounds = learning_rate, depth, l2, rounds
        self.categorical_features, self.random_state = categorical_features, random_state

    def _train(self, rows: Rows, held_out: Rows | None, stopping: Stopping) -> None:
        import catboost

        objective = self._objective("RMSE", "Logloss", "MultiClass")
        params = {
            "loss_function": objective,
            "iterations": stopping.most,
            "learning_rate": self.learning_rate,
            "depth": self.depth,
            "l2_leaf_reg": self.l2,
            "boosting_type": "Plain",
            "leaf_estimation_iterations": 1,
            "border_count": 128,
            "rsm": 0.5,
            "one_hot_max_size": 16,
            "max_ctr_complexity": 1,
            "use_best_model": False,
            "random_seed": _seed(self.random_state),
            "thread_count": 1,
            "allow_writing_files": False,
            "logging_level": "Silent",
        }
        if self._class_count > 2:
            params["classes_count"] = self._class_count

        class Watcher:
            def after_iteration(self, info: Any) -> bool:
                losses = info.metrics["validation"][objective] if held_out else [None]
                return not stopping.ends_after(losses[-1])

        self.booster_ = catboost.CatBoost(params)
        test = held_out and self._pool(*held_out)
        self.booster_.fit(self._pool(*rows), eval_set=test, callbacks=[Watcher()])
        with suppress(catboost.CatBoostError):  # it fails on a model with fewer splits than trees
            self.booster_.shrink(stopping.best_round)

    def _pool(self, X: np.ndarray, y: Any = None, weights: Any = None) -> Any:
        import catboost

        nominal, table = list(self.categorical_features), pd.DataFrame(X)
        table[nominal] = table[nominal].fillna(-1).astype(int)
        return catboost.Pool(table, y, nominal, weight=weights, thread_count=1)

    def _predict(self, X: np.ndarray) -> np.ndarray:
        kind = "Probability" if self._class_count else "RawFormulaVal"
        return self.booster_.predict(
            self._pool(X), prediction_type=kind, ntree_end=self.rounds_, thread_count=1
        )


def _seed(random_state: int | None) -> int:
    return (random_state or 0) % 2**31


class LightGBMClassifier(Classifier, _LightGBM):
    """Trees grown leaf by leaf. With `random_splits`, each column offers one random threshold."""


class LightGBMRegressor(Regressor, _LightGBM):
    """As the classifier. The `loss` "poisson" suits effects that multiply, as on prices."""


class XGBoostClassifier(Classifier, _XGBoost):
    """Trees grown level by level."""


class XGBoostRegressor(Regressor, _XGBoost):
    """Trees grown level by level."""


class CatBoostClassifier(Classifier, _CatBoost):
    """Symmetric trees, with target statistics for nominal columns."""


class CatBoostRegressor(Regressor, _CatBoost):
    """Symmetric trees, with target statistics for nominal columns."""
