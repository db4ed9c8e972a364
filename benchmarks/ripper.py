"""Our RIPPER beside wittgenstein's, on pairs of algorithms: python benchmarks/ripper.py DATA

Both learn "does the pair's usual loser win?" on two thirds of OPENML-WEKA-2017's datasets, with
two optimisation passes, and are judged on the other third.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import wittgenstein
from threadpoolctl import threadpool_limits

from algorank.core.arrays import Floats, Mask
from algorank.core.learners.ripper import OPTIMISATION_PASSES, Ripper
from algorank.core.rankers.pairs import all_pairs, duels
from histories import load_history


def ours(values: Floats, wins: Mask, unseen: Floats) -> tuple[float, Mask]:
    """Sorts the table again for every pair, although a real fit does so once for all."""
    began = time.process_time()
    rules = Ripper(values).learn(wins, ~wins, np.random.default_rng(0))
    seconds = time.process_time() - began
    predicted = np.zeros(len(unseen), dtype=bool)
    for rule in rules:
        predicted |= np.all([test.holds(unseen) for test in rule.conditions], 0)
    return seconds, predicted


def theirs(values: Floats, wins: Mask, unseen: Floats) -> tuple[float, Mask]:
    model = wittgenstein.RIPPER(k=OPTIMISATION_PASSES, random_state=0)
    began = time.process_time()
    model.fit(pd.DataFrame(values).add_prefix("f"), wins, pos_class=True)
    seconds = time.process_time() - began
    return seconds, np.array(model.predict(pd.DataFrame(unseen).add_prefix("f")), dtype=bool)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pairs", type=int, default=30, help="how many of the 435 to draw")
    arguments = parser.parse_args()
    history = load_history(arguments.data / "aslib" / "OPENML-WEKA-2017")
    values, rng = history.metafeatures, np.random.default_rng(0)
    ours(values, values[:, 0] > np.median(values[:, 0]), values)  # compiles

    figures = []
    for outcome in duels(history, rng.permutation(all_pairs(history))[: arguments.pairs]).T:
        rows = rng.permutation(np.flatnonzero(outcome != 0.5))
        tested, training = np.split(rows, [len(rows) // 3])
        wins = outcome == (outcome[training].mean() < 0.5)
        if not (len(tested) and wins[training].any()):
            continue
        runs = [learn(values[training], wins[training], values[tested]) for learn in (ours, theirs)]
        figures.append([(seconds, (said == wins[tested]).mean()) for seconds, said in runs])

    seconds, accuracies = np.array(figures).T
    for name, spent, accuracy in zip(
        ("algorank", "wittgenstein"), seconds, accuracies, strict=True
    ):
        print(f"{name}: {1000 * spent.mean():.1f} ms of CPU a pair, {accuracy.mean():.1%} right")
    lead = 100 * (accuracies[0] - accuracies[1])
    print(
        f"On {len(lead)} pairs algorank is {seconds[1].sum() / seconds[0].sum():.0f}× faster, and "
        f"{lead.mean():+.1f} ± {lead.std(ddof=1) / np.sqrt(len(lead)):.1f} points more accurate"
    )


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="wittgenstein")
    with threadpool_limits(1):
        main()
