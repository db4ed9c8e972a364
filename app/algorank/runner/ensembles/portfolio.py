"""The first tests of a search: algorithms that made a good ensemble on past datasets, quickly.

The idea is TabRepo's (Salinas and Erickson, 2024), with a price on time.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from algorank.records import Algorithm
from algorank.runner.ensembles.losses import Loss
from algorank.runner.ensembles.selection import select

TRAIT = "portfolio"  # an algorithm's place in it, from 1
SIZE = 6
_COST_EXPONENT = 0.5
_LARGE_ROWS = 20_000
_WORST_REGRET = 1.0  # the log of the ratio of losses; one easy dataset must not decide


@dataclass(frozen=True, eq=False)
class PastDataset:
    loss: Loss
    errors: Mapping[str, np.ndarray]  # out of fold, by algorithm
    seconds: Mapping[str, float]
    rows: int

    def ensemble_loss(self, names: Sequence[str]) -> float:
        """Each half of the rows gets the weights that the other half chooses."""
        if not (known := [self.errors[name] for name in names if name in self.errors]):
            return np.inf
        errors, total = np.stack(known), 0.0
        halves = [np.arange(start, errors.shape[1], 2) for start in (0, 1)]
        for choosing, scored in (halves, halves[::-1]):
            additions = self.loss.take(choosing).additions(errors[:, choosing])
            mixed = np.tensordot(select(additions, np.zeros(len(errors))), errors[:, scored], 1)
            total += float(self.loss.take(scored).mean(mixed))
        return total / 2 + 1e-9


def choose_portfolio(datasets: Sequence[PastDataset], names: Sequence[str]) -> list[str]:
    """Greedily, by the fall in mean regret over a power of the algorithm's relative cost.

    Small datasets count for less, since a search on one has time for every algorithm anyway.
    """
    weights = [min(dataset.rows, _LARGE_ROWS) for dataset in datasets]
    ideal = np.array([dataset.ensemble_loss(names) for dataset in datasets])

    def regret(portfolio: list[str]) -> float:
        losses = np.array([dataset.ensemble_loss(portfolio) for dataset in datasets])
        return float(np.average(np.log(losses / ideal).clip(max=_WORST_REGRET), weights=weights))

    costs = {name: _relative_cost(name, datasets) ** _COST_EXPONENT for name in names}
    chosen: list[str] = []
    while len(chosen) < SIZE and (others := [name for name in names if name not in chosen]):
        before = regret(chosen)
        gains = {name: (before - regret([*chosen, name])) / costs[name] for name in others}
        if gains[best := max(others, key=gains.__getitem__)] <= 0:
            break
        chosen.append(best)
    return chosen


def with_places(algorithms: Sequence[Algorithm], portfolio: Sequence[str]) -> list[Algorithm]:
    places = {name: {TRAIT: place} for place, name in enumerate(portfolio, start=1)}
    return [
        replace(each, traits={**each.traits, **places.get(each.name, {})}) for each in algorithms
    ]


def portfolio_of(algorithms: Sequence[Algorithm]) -> list[Algorithm]:
    places = {
        each.name: place
        for each in algorithms
        if isinstance(place := each.traits.get(TRAIT), int | float)
    }
    return sorted(
        (each for each in algorithms if each.name in places), key=lambda each: places[each.name]
    )


def _relative_cost(name: str, datasets: Sequence[PastDataset]) -> float:
    """Beside the mean test. Even an instant one costs something to run and to keep."""
    shares = [
        d.seconds[name] / np.mean(list(d.seconds.values())) for d in datasets if name in d.seconds
    ]
    return 0.5 + float(np.mean(shares or [np.inf]))
