"""The ranking half of `auto`: average ranking, plus what a back-test shows metafeatures to add."""

from functools import cached_property
from math import ceil, isqrt

import numpy as np

from algorank.core.arrays import Floats, Ints
from algorank.core.features import Features
from algorank.core.groups import group_codes
from algorank.core.history import History
from algorank.core.learners.bagging import bootstrap, out_of_bag_weights
from algorank.core.learners.blend import best_blend, mean_of_other_groups
from algorank.core.learners.gaussian_process import GaussianProcess, most_likely_kernel
from algorank.core.learners.projection import principal_columns
from algorank.core.learners.trees import Growth, SortedTable, Trees
from algorank.core.method import Method, Options, Prediction, Progress, State
from algorank.core.query import Query
from algorank.core.rankers.average_rank import NO_METAFEATURES, TIE_BREAK, average_merit
from algorank.core.rankers.targets import pooled, rank_targets, stake_targets

FEWEST_GROUPS = 8  # that a back-test can tell anything from
FEWEST_GROUPS_FOR_FORESTS = 30
SIGNIFICANCE = 0.1
# These four keep the time and the size of a fit about linear in the history.
MOST_KERNEL_ROWS = 600
MOST_TESTED_ALGORITHMS = 256
SPLIT_COLUMNS = 32
ROWS_PER_FOREST = 100_000
FEWEST_TREES, MOST_TREES = 40, 500

PROCESS = "Gaussian process"
TOO_FEW = f"Metafeatures are used from {FEWEST_GROUPS} datasets, or groups of them, on."


class AutoRanker(Method[Options]):
    """Blends two forests and a Gaussian process by how well they predict held-out datasets.

    All three answer with a weight for each past dataset, so the cost of an algorithm more is one
    column more in one product. Their back-tests need no refit: out of bag, and in closed form.
    """

    options_type = Options
    reads_metafeatures = True

    @classmethod
    def learn(cls, history: History, options: Options, progress: Progress) -> State:
        groups = group_codes(history)
        state: State = {"average_merit": average_merit(history), "weights": {}}
        if not history.metafeature_names:
            return state | {"verdict": "The history has no metafeatures."}
        if groups.max() + 1 < FEWEST_GROUPS:
            return state | {"verdict": TOO_FEW}
        return state | _back_test(history, groups, progress)

    def predict(self, query: Query) -> Prediction:
        weights, vector = self.state["weights"], query.vector(self.history)
        if not weights:
            return Prediction(self.state["average_merit"], reasons=[self.describe()])
        if np.isnan(vector).all():
            return Prediction(self.state["average_merit"], warnings=[NO_METAFEATURES])

        n, vector = len(self.history.datasets), self._features.fill(vector)
        says = {name: trees.weights(vector, n) for name, trees in self._forests.items()}
        in_forests = np.mean(list(says.values()), 0) if says else None
        says[PROCESS] = self._process_weights(vector)
        blended = 1 / n + np.sum([weights[name] * (say - 1 / n) for name, say in says.items()], 0)
        merit = pooled(blended, self._ranks)
        # Ranks predict the order best, but the first pick is judged by how much it loses.
        merit[pooled(blended, self._stakes).argmax()] = merit.max() + TIE_BREAK
        return Prediction(merit, dataset_weights=in_forests, reasons=[self.describe()])

    def describe(self) -> str:
        weights = self.state["weights"]
        if not weights:
            return f"This is the average ranking. {self.state['verdict']}"
        parts = ", ".join(f"{name} {weight:.2f}" for name, weight in weights.items())
        return f"Blended by a back-test inside the history: {parts}. {self.state['verdict']}"

    def held_out_weights(self, rows: Ints) -> Floats | None:
        if not self.state["weights"] or not self._forests:
            return None
        filled, forests = self._features.filled, self._forests.values()
        return np.mean(
            [out_of_bag_weights(each, filled, rows)[rows].toarray() for each in forests], 0
        )

    def _process_weights(self, vector: Floats) -> Floats:
        n = len(self.history.datasets)
        weights = np.bincount(
            self.state["process"]["rows"], self._process.weights(self._features.scale(vector)), n
        )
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
        process = self.state["process"]
        return GaussianProcess(self._features.space.points[process["rows"]], *process["kernel"])


def _back_test(history: History, groups: Ints, progress: Progress) -> State:
    rng, features = np.random.default_rng(0), Features.of(history)
    targets = rank_targets(history)
    summary = principal_columns(targets, SPLIT_COLUMNS)
    scattered = rng.permutation(len(history.algorithms))
    most_run = np.argsort(-history.result_counts[scattered], kind="stable")
    tested = scattered[most_run[:MOST_TESTED_ALGORITHMS]]
    targets = targets[:, tested] - targets[:, tested].mean(0)
    average = mean_of_other_groups(targets, groups)

    held_out, forests = {}, {}
    if groups.max() + 1 >= FEWEST_GROUPS_FOR_FORESTS:
        table, p = SortedTable(features.filled), len(features.names)
        count = min(max(ROWS_PER_FOREST // len(groups), FEWEST_TREES), MOST_TREES)
        for name, growth in {
            "random forest": Growth("best", features=isqrt(p)),
            "extra trees": Growth("random", features=ceil(p / 3)),
        }.items():
            trees = Trees.grow(table, summary, bootstrap(groups, count, rng), growth, rng)
            forests[name] = trees.state()
            held_out[name] = out_of_bag_weights(trees, features.filled) @ targets
            progress(len(held_out) / 3)

    points, rows = features.space.points, np.sort(rng.permutation(len(groups))[:MOST_KERNEL_ROWS])
    kernel = most_likely_kernel(points[rows], summary[rows])
    process = GaussianProcess(points[rows], *kernel)
    held_out[PROCESS] = average + process.held_out(targets[rows], groups[rows], points, groups)

    additions = np.array(list(held_out.values())) - average
    blend = best_blend(additions, targets - average, history.known[:, tested], groups)
    if blend.p_value > SIGNIFICANCE:
        return {"verdict": "Metafeatures did not improve on it in a back-test inside the history."}
    return {
        "weights": dict(zip(held_out, blend.weights.tolist(), strict=True)),
        "forests": forests,
        "process": {"rows": rows, "kernel": list(kernel)},
        "verdict": f"That removed {blend.error_removed:.0%} of average ranking's squared error.",
    }
