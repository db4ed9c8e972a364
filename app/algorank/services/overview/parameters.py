"""A session's tests parameter by parameter, and how much each parameter matters."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from algorank.contract.sessions import FinishedTest, SessionDetail
from algorank.core.arrays import Floats
from algorank.core.learners.gaussian_process import GaussianProcess
from algorank.core.learners.relevance import Relevance
from algorank.core.spaces.space import is_number
from algorank.db.store import Store

FEWEST_TESTS, MOST_TESTS = 10, 150  # the latter are spread evenly over a longer session
MOST_LEVELS = 12  # of a choice; the rarer ones count as one
LEAST_EXPLAINED = 0.2  # of the variance of the scores' ranks, each test left out in turn
SHUFFLES = 8
BYTES_PER_PARAMETER = 200


@dataclass(frozen=True)
class Parameter:
    name: str
    values: dict[int, Any]  # by the test's place in the results; absent where it did not apply

    @property
    def is_numeric(self) -> bool:
        return all(is_number(value) and abs(value) < 1e300 for value in self.values.values())

    @property
    def texts(self) -> dict[int, str]:
        return {at: v if isinstance(v, str) else json.dumps(v) for at, v in self.values.items()}


def full_scores(results: Sequence[FinishedTest]) -> dict[int, float]:
    """Of the full tests that succeeded, by their place."""
    return {
        place: test.score
        for place, test in enumerate(results)
        if test.status == "ok" and test.sample_size is None and test.score is not None
    }


def parameters_of(results: Sequence[FinishedTest], places: Sequence[int]) -> list[Parameter]:
    """From the tests and not from the space, which may grow while the session runs."""
    found: dict[str, dict[int, Any]] = {}
    for place in places:
        for name, value in results[place].parameters.items():
            found.setdefault(name, {})[place] = value
    return [Parameter(name, values) for name, values in found.items()]


def get_importance(store: Store, session: SessionDetail) -> dict[str, float]:
    """`importance` in this session. An open page asks for it every second."""
    scores = full_scores(session.results)

    def find() -> tuple[dict[str, float], int]:
        shares = importance(session.results, scores)
        return shares, BYTES_PER_PARAMETER * (len(shares) + 1)

    return store.cache.get(("importance", session.id, hash(tuple(scores.items()))), find)


def importance(results: Sequence[FinishedTest], scores: Mapping[int, float]) -> dict[str, float]:
    """Each parameter's share, largest first. Empty if the tests do not tell.

    A Gaussian process with a length for each parameter is fitted to the ranks of the scores. A
    parameter matters as much as shuffling its values among the tests moves that process's mean.
    """
    places = list(scores)[:: -(-len(scores) // MOST_TESTS) or 1]
    parameters = parameters_of(results, places)
    if len(places) < FEWEST_TESTS or not parameters or len({scores[at] for at in places}) < 2:
        return {}
    ranks = pd.Series([scores[at] for at in places]).rank().to_numpy()
    targets = (ranks - ranks.mean()) / ranks.std()
    blocks = [_features(parameter, places) for parameter in parameters]
    points = np.hstack(blocks)
    groups = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    start = Relevance(groups, np.full(len(blocks), len(blocks) ** 0.5), noise=0.1)
    kernel = start.fitted([(points, targets)], length_spread=1.0, noise_spread=1.5, steps=30)
    process = GaussianProcess(kernel, points, kernel.noise)
    if np.mean(process.leave_one_out_errors(targets[:, None]) ** 2) > 1 - LEAST_EXPLAINED:
        return {}

    duals, rng = process.precision @ targets, np.random.default_rng(0)
    fitted, moves = kernel(points, points) @ duals, np.zeros(len(blocks))
    for _ in range(SHUFFLES):
        shuffled = rng.permutation(points)
        for group in range(len(blocks)):
            moved = kernel(np.where(groups == group, shuffled, points), points) @ duals
            moves[group] += np.mean((moved - fitted) ** 2)
    shares = moves / moves.sum()
    return {parameters[at].name: float(shares[at]) for at in np.argsort(-shares, kind="stable")}


def _features(parameter: Parameter, places: Sequence[int]) -> Floats:
    """Numbers by their rank, which suits any scale. Two different choices are 1 apart."""
    if parameter.is_numeric:
        ranks = pd.Series(parameter.values, dtype=float).reindex(places).rank(pct=True)
        return ranks.fillna(0.5).to_numpy()[:, None]  # the parent accounts for its absence
    levels = pd.Series(parameter.texts).reindex(places)
    common = levels.value_counts().index[:MOST_LEVELS]
    return np.column_stack([levels == level for level in common]) / 2**0.5
