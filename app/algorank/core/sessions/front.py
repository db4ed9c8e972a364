"""The Pareto front of a session: the allowed results that no other beats on every metric."""

from collections.abc import Mapping

import numpy as np

from algorank.core.goal import Goal, sign_of
from algorank.core.sessions.state import SessionState, Trial
from algorank.records import Direction


def front(state: SessionState, goal: Goal, metrics: Mapping[str, Direction]) -> list[Trial]:
    """Best score first. It is over the goal's objectives, or without any over all `metrics`.

    A value that was not reported counts as the worst, so a metric that no result has is idle.
    """
    allowed = [trial for trial in state.results.values() if state.allows(trial)]
    directions = {goal.metric: goal.direction, **(goal.objectives or metrics)}
    measured = [trial.values(goal.metric) for trial in allowed]
    values = np.array([[each.get(name) for name in directions] for each in measured], float)
    signs = [sign_of(direction) for direction in directions.values()]
    losses = -values.reshape(len(allowed), len(signs)) * signs
    losses[np.isnan(losses)] = np.inf

    kept: list[int] = []
    for row in np.lexsort(losses.T[::-1]):  # so that only an earlier row can beat a later one
        rivals = losses[kept]
        if not ((rivals <= losses[row]).all(1) & (rivals < losses[row]).any(1)).any():
            kept.append(row)
    return [allowed[row] for row in kept]
