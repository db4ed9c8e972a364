"""One regressor, or the linear combination of several that Gama and Brazdil (1995) proposed."""

from collections.abc import Sequence

import numpy as np

from algorank.core.arrays import Floats
from algorank.core.learners.regressors import REGRESSORS, Task
from algorank.core.learners.stacking import best_blend, mean_of_other_groups
from algorank.core.method import Progress, State


def fit_ensemble(task: Task, names: Sequence[str], progress: Progress) -> tuple[State, Floats]:
    """Also returns held-out predictions of the targets; for a single group, their mean."""
    if task.groups.max() == 0:
        states = {name: REGRESSORS[name].fit(task) for name in names}
        mean = np.broadcast_to(task.targets.mean(0), task.targets.shape)
        return {"members": states, "weights": [1 / len(names)] * len(names)}, mean

    average, states, additions = mean_of_other_groups(task.targets, task.groups), {}, []
    for name in names:
        states[name], held_out = REGRESSORS[name].fit_and_test(task)
        additions.append(held_out - average)
        progress(len(states) / len(names))
    weights: Floats = np.ones(1)
    if len(names) > 1:
        truth, every_cell = task.targets - average, np.ones(average.shape, dtype=bool)
        weights = best_blend(np.array(additions), truth, every_cell, task.groups).weights
    held_out = average + np.tensordot(weights, additions, 1)
    return {"members": states, "weights": weights.tolist()}, held_out


class Ensemble:
    def __init__(self, task: Task, state: State) -> None:
        self._members = [REGRESSORS[name](task, own) for name, own in state["members"].items()]
        self._weights = np.array(state["weights"])
        self._rest = (1 - self._weights.sum()) * task.targets.mean(0)

    def predict(self, vector: Floats) -> Floats:
        answers = np.array([member.predict(vector[None])[0] for member in self._members])
        return self._rest + self._weights @ answers
