"""Any model's ranking, reordered for a goal."""

from dataclasses import replace

import numpy as np

from algorank.core.arrays import Floats, Ints, Mask
from algorank.core.goal import Goal, sign_of
from algorank.core.method import Prediction
from algorank.core.model import Model, best_first
from algorank.core.query import LIKELY, Search
from algorank.errors import quote_names

DRAWS = np.linspace(0.05, 0.95, 10)  # of which algorithms are allowed: those with a higher chance


def with_goal(goal: Goal, model: Model, search: Search, prediction: Prediction) -> Prediction:
    """The algorithms that are likely to be allowed come first, and the others follow by chance.

    The likely ones go by their chance times the share of the allowed that they are ranked above.
    Of these, with objectives, the ones that are expected on the front lead.
    """
    names = dict.fromkeys([*goal.constraints, *goal.objectives])
    forecasts = {name: model.limits.forecast(name, search) for name in names}
    chances = model.limits.chances(search, goal)[0].astype(np.float64)

    order = best_first(prediction.merit, search.candidates)
    above = chances[order][::-1].cumsum()[::-1]
    is_likely = chances[order] >= LIKELY
    tiers = is_likely.astype(np.int64)
    objectives = [
        sign_of(direction) * forecast.centres[order[is_likely]]
        for name, direction in goal.objectives.items()
        if (forecast := forecasts[name])
    ]
    if objectives:
        tiers[is_likely] += _on_front(np.column_stack(objectives))
    order = order[np.lexsort((-chances[order] * np.where(is_likely, above, 1), -tiers))]
    merit = np.zeros(len(chances))
    merit[order] = np.arange(len(order), 0, -1)
    prediction = replace(prediction, merit=merit)

    if unknown := [name for name, forecast in forecasts.items() if forecast is None]:
        warning = f"The history has no values of {quote_names(unknown)}, so the order ignores them."
        prediction = replace(prediction, warnings=[*prediction.warnings, warning])
    if not goal.constraints or goal.constraints.keys() & unknown:
        return prediction
    if not is_likely.any():
        warning = "No algorithm is likely to meet the constraints. The least unlikely come first."
        prediction = replace(prediction, warnings=[*prediction.warnings, warning])
    chance_best = None
    if model.history.datasets:
        chance_best = _chance_best(model, search, prediction, chances)
    return replace(prediction, chance_allowed=chances, chance_best=chance_best)


def _on_front(objectives: Floats) -> Mask:
    """Whether no earlier row is at least as high in every column."""
    front: Ints = np.empty(0, dtype=np.int64)
    for row, values in enumerate(objectives):
        if not (objectives[front] >= values).all(1).any():
            front = np.append(front, row)
    return np.isin(np.arange(len(objectives)), front)


def _chance_best(model: Model, search: Search, prediction: Prediction, chances: Floats) -> Floats:
    """Of being the best of those that are allowed. What the sum lacks to 1 is that none is."""
    distribution, vector = model.distribution, search.query.vector(model.history)
    rows, weights = distribution.rows_to_go_by(prediction.dataset_weights, vector)
    drawn = [search.candidates & (chances > draw) for draw in DRAWS]
    best = np.mean([distribution.chance_best(rows, weights, each) for each in drawn], 0)
    return np.minimum(best, chances)
