"""Why `auto` ranks as it does, in terms of the user's dataset and the past ones like it."""

from collections.abc import Sequence

import numpy as np

from algorank.core.arrays import Floats, Ints
from algorank.core.figures import telling_apart
from algorank.core.growth import SIZES
from algorank.core.history import History
from algorank.core.method import Prediction
from algorank.core.query import Query

PLACES_COMPARED = 10
BY_GOAL = "The order also heeds the constraints and objectives, so it can differ from the scores."


def plain_reasons(
    history: History,
    query: Query,
    prediction: Prediction,
    order: Ints,
    similar: Sequence[int],
    *,
    has_goal: bool,
) -> list[str]:
    """`order` holds the ranked columns, and `similar` the rows of the nearest past datasets."""
    if not (history.datasets and len(order)):
        return []
    sentences = (
        _likeness(history, query, similar),
        _record(history, order[0], similar),
        BY_GOAL
        if has_goal
        else _order_against_scores(history, prediction, order[:PLACES_COMPARED]),
    )
    return [sentence for sentence in sentences if sentence]


def _likeness(history: History, query: Query, similar: Sequence[int]) -> str | None:
    if not similar:
        return None
    known = dict(zip(history.metafeature_names, query.vector(history), strict=True))
    own, theirs = [], []
    for name, noun in SIZES.items():
        if known.get(name, 0) > 0:
            own.append(f"{known[name]:,.0f} {noun}")
            past = (history.datasets[row].metafeatures.get(name) for row in similar)
            if sizes := [size for size in past if size]:
                ends = dict.fromkeys(f"{size:,.0f}" for size in (min(sizes), max(sizes)))
                theirs.append(f"{' to '.join(ends)} {noun}")
    names = _listed([history.datasets[row].name for row in similar])
    opening = f"Your dataset has {_listed(own)}. Of the past ones, it" if own else "Your dataset"
    return f"{opening} is most like {names}" + (f", with {_listed(theirs)}." if theirs else ".")


def _record(history: History, column: int, similar: Sequence[int]) -> str | None:
    beaten = _share_beaten(history, column)
    if not (has_rivals := ~np.isnan(beaten)).any():
        return None
    name, count = history.algorithms[column].name, has_rivals.sum()
    overall = f"{beaten[has_rivals].mean():.0%}"
    everywhere = f"all {count:,} past datasets that it ran on" if count > 1 else "its one dataset"
    if not (near := [row for row in similar if has_rivals[row]]) or len(near) == count:
        return f"On {everywhere}, {name} beat {overall} of the other algorithms, on average."
    return (
        f"On those like yours, {name} beat {beaten[near].mean():.0%} of the other algorithms, on "
        f"average. On {everywhere}, it beat {overall}."
    )


def _share_beaten(history: History, column: int) -> Floats:
    """For each dataset: a tie is half, and a failure beats nothing. NaN without a comparison."""
    scores = np.where(history.failed, -np.inf, history.scores)
    own, rivals = scores[:, [column]], history.known.sum(1) - 1
    wins = (scores < own).sum(1) + ((scores == own).sum(1) - 1) / 2
    return np.where(history.known[:, column] & (rivals > 0), wins / np.maximum(rivals, 1), np.nan)


def _order_against_scores(history: History, prediction: Prediction, order: Ints) -> str | None:
    """Of the first algorithm that comes after one with a worse expected score."""
    if prediction.expected is None:
        return None
    expected = prediction.expected[order]
    if not len(rises := np.flatnonzero(np.diff(expected) > 1e-9 * np.abs(expected[1:]))):
        return None
    pair = slice(rises[0], rises[0] + 2)
    earlier, later = (history.algorithms[column].name for column in order[pair])
    scores = (history.sign * expected[pair] + 0.0).tolist()
    worse, better = map(telling_apart(scores), scores)
    return (
        f"{later} comes after {earlier} although its expected score is better ({better} against "
        f"{worse}). The order goes mainly by how often an algorithm beats the others, and the "
        "expected score also by how much."
    )


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
