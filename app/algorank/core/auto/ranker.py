"""The ranking from metafeatures: average ranking, plus what a back-test shows them to add."""

from functools import cached_property
from math import ceil, isqrt

import numpy as np

from algorank.core.arrays import Floats, Ints
from algorank.core.auto.constants import Constants
from algorank.core.features import Features
from algorank.core.groups import group_codes
from algorank.core.history import History
from algorank.core.learners.bagging import bootstrap, out_of_bag_weights
from algorank.core.learners.gaussian_process import GaussianProcess, most_likely_exponential
from algorank.core.learners.kernels import Exponential
from algorank.core.learners.pca import principal_columns
from algorank.core.learners.stacking import best_blend, mean_of_other_groups
from algorank.core.learners.trees import Growth, SortedTable, Trees
from algorank.core.method import Prediction, Progress, State
from algorank.core.query import Query
from algorank.core.rankers.average_rank import NO_METAFEATURES, TIE_BREAK, average_merit
from algorank.core.rankers.targets import pooled, rank_targets, stake_targets

PROCESS = "Gaussian process"


class StackedRanker:
    """Stacks two forests and a Gaussian process, by how well they predict held-out datasets.

    Each learner k is a linear smoother: for a query it gives a weight sₖᵢ to each past dataset.
    With R the (n, m) ranks as merits around 0,

        merit = (1/n + Σₖ βₖ · (sₖ − 1/n)) · R,

    which is the average ranking where β is 0. An algorithm more costs one column more in that
    product. β ≥ 0 comes from least squares on held-out predictions, which need no refit: they are
    out of bag, or in closed form. Unless the stack is significantly better, β stays 0.

    The forests' mean weights are the answer's `dataset_weights`, and so the particles' prior.
    """

    def __init__(self, history: History, state: State) -> None:
        self.history, self.state = history, state

    @staticmethod
    def learn(history: History, constants: Constants, progress: Progress) -> State:
        groups, needed = group_codes(history), constants.min_groups
        state: State = {"average_merit": average_merit(history), "weights": {}}
        if not history.metafeature_names:
            return state | {"verdict": "The history has no metafeatures."}
        if groups.max() + 1 < needed:
            verdict = f"Metafeatures are used from {needed} datasets, or groups of them, on."
            return state | {"verdict": verdict}
        return state | _stack(history, groups, constants, progress)

    def predict(self, query: Query) -> Prediction:
        weights, vector = self.state["weights"], query.vector(self.history)
        if not weights:
            return Prediction(self.state["average_merit"], reasons=[self.describe()])
        if np.isnan(vector).all():
            return Prediction(self.state["average_merit"], warnings=[NO_METAFEATURES])

        n, vector = len(self.history.datasets), self._features.fill(vector)
        smoothers = {name: trees.weights(vector, n) for name, trees in self._forests.items()}
        in_forests = np.mean(list(smoothers.values()), 0) if smoothers else None
        smoothers[PROCESS] = self._process_weights(vector)
        additions = [weights[name] * (each - 1 / n) for name, each in smoothers.items()]
        blended = 1 / n + np.sum(additions, 0)
        merit = pooled(blended, self._ranks)
        # Ranks predict the order best, but the first pick is judged by how much it loses.
        merit[pooled(blended, self._stakes).argmax()] = merit.max() + TIE_BREAK
        return Prediction(merit, dataset_weights=in_forests)

    def describe(self) -> str:
        weights = self.state["weights"]
        if not weights:
            return f"This is the average ranking. {self.state['verdict']}"
        parts = ", ".join(f"{name} {weight:.2f}" for name, weight in weights.items())
        return f"Blended by a back-test inside the history: {parts}. {self.state['verdict']}"

    def held_out_weights(self, rows: Ints) -> Floats | None:
        """Shape (rows, n): the out-of-bag weights of these past datasets."""
        if not self.state["weights"] or not self._forests:
            return None
        filled, forests = self._features.filled, self._forests.values()
        return np.mean(
            [out_of_bag_weights(each, filled, rows)[rows].toarray() for each in forests], 0
        )

    def _process_weights(self, vector: Floats) -> Floats:
        n = len(self.history.datasets)
        seen = self._process.weights_around_mean(self._features.scale(vector[None]))[0]
        weights = np.bincount(self.state["process"]["rows"], seen, n)
        # A kernel cannot follow both branches as a tree does, so it says less the less is known.
        return 1 / n + (weights - 1 / n) * np.mean(~np.isnan(vector))

    @cached_property
    def _features(self) -> Features:
        return Features.of(self.history)

    @cached_property
    def _ranks(self) -> Floats:
        return rank_targets(self.history)

    @cached_property
    def _stakes(self) -> Floats:
        return stake_targets(self.history, self._ranks)

    @cached_property
    def _forests(self) -> dict[str, Trees]:
        return {name: Trees(**state) for name, state in self.state["forests"].items()}

    @cached_property
    def _process(self) -> GaussianProcess:
        rows, (decay, noise) = self.state["process"]["rows"], self.state["process"]["kernel"]
        return GaussianProcess(Exponential(decay), self._features.space.points[rows], noise)


def _stack(history: History, groups: Ints, constants: Constants, progress: Progress) -> State:
    """Fit the learners, and weigh them by their predictions for groups that they did not see."""
    rng, features = np.random.default_rng(0), Features.of(history)
    targets = rank_targets(history)
    summary = principal_columns(targets, constants.split_components)
    scattered = rng.permutation(len(history.algorithms))
    most_run = np.argsort(-history.result_counts[scattered], kind="stable")
    tested = scattered[most_run[: constants.max_tested_algorithms]]
    targets = targets[:, tested] - targets[:, tested].mean(0)
    average = mean_of_other_groups(targets, groups)

    held_out, forests = {}, {}
    if groups.max() + 1 >= constants.min_groups_for_forests:
        table, p = SortedTable(features.filled), len(features.names)
        count = int(np.clip(constants.forest_rows // len(groups), *constants.tree_range))
        for name, growth in {
            "random forest": Growth("best", features=isqrt(p)),
            "extra trees": Growth("random", features=ceil(p / 3)),
        }.items():
            trees = Trees.grow(table, summary, bootstrap(groups, count, rng), growth, rng)
            forests[name] = trees.state()
            held_out[name] = out_of_bag_weights(trees, features.filled) @ targets
            progress(len(held_out) / 3)

    points = features.space.points
    rows = np.sort(rng.permutation(len(groups))[: constants.max_process_datasets])
    decay, noise = most_likely_exponential(points[rows], summary[rows])
    process = GaussianProcess(Exponential(decay), points[rows], noise)
    held_out[PROCESS] = average + process.held_out(targets[rows], groups[rows], points, groups)

    additions = np.array(list(held_out.values())) - average
    blend = best_blend(additions, targets - average, history.known[:, tested], groups)
    if blend.p_value > constants.significance:
        return {"verdict": "Metafeatures did not improve on it in a back-test inside the history."}
    return {
        "weights": dict(zip(held_out, blend.weights.tolist(), strict=True)),
        "forests": forests,
        "process": {"rows": rows, "kernel": [decay, noise]},
        "verdict": f"That removed {blend.error_removed:.0%} of average ranking's squared error.",
    }
