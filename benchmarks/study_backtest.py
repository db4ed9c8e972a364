"""What the back-test of studies says, beside the truth: the table of docs/benchmarks/spaces.md.

pip install onnxruntime
python benchmarks/study_backtest.py DATA/spaces/xgboost [--studies 20]
python benchmarks/study_backtest.py DATA/spaces/xgboost --copies 13  # the time at 1,040 studies
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.ensemble import ExtraTreesRegressor

from algorank import Advisor
from algorank.core.evaluation.past_study import PastStudy
from algorank.core.evaluation.report import BacktestSettings
from algorank.core.evaluation.study_backtest import StudyHoldout
from algorank.core.evaluation.study_replay import Objective, StudyTrace
from algorank.core.goal import Goal
from algorank.core.history import Results
from algorank.core.spaces.model import Observation, point_name
from algorank.core.spaces.space import parse_space
from algorank.records import RESULT_DTYPES, Algorithm
from strategy_tables import heading, p_value, row
from surrogates import Surrogate

GOAL = Goal(metric="accuracy", direction="maximize")
FIRST_REPORTED_FOLD = 3  # the stand-in was chosen on folds 1 and 2


def results_of(surrogate: Surrogate, studies: pd.DataFrame) -> Results:
    space, cells = parse_space(surrogate.space), studies[list(surrogate.space)].to_dict("records")
    points = [space.check({k: v for k, v in each.items() if pd.notna(v)}) for each in cells]
    algorithms = [Algorithm(point_name(point), parameters=point) for point in points]
    frame = studies.rename(columns={"accuracy": "score", "trial": "repetition"}).assign(
        algorithm=[each.name for each in algorithms], status="ok", fold=None, sample_size=None
    )
    stated = {"metric": GOAL.metric, "direction": GOAL.direction, "space": surrogate.space}
    return Results.of([frame.astype(RESULT_DTYPES)], (), algorithms, **stated)


def forest_of(study: PastStudy) -> Objective:
    """A rejected assumption: a point scores at the mean rank that a forest gives it."""
    cube, ranks = study.cube, rankdata(study.scores)
    forest = ExtraTreesRegressor(32, random_state=0).fit(cube.features(study.trials.points), ranks)

    def measure(point: dict) -> Observation:
        rank = forest.predict(cube.features(cube.encode([point])))[0]
        return Observation(point, "ok", np.interp(rank, np.sort(ranks), np.sort(study.scores)))

    return measure


def figures(traces: list[StudyTrace]) -> np.ndarray:
    """Shape (2, studies): the mean regret, and the log of the trials to match."""
    measures = [trace.measures() for trace in traces]
    return np.array([(each["mean_regret"], np.log(each["trials_to_match"])) for each in measures]).T


def print_comparison(surrogate: Surrogate, count: int) -> None:
    folds, studies = surrogate.datasets["fold"], surrogate.studies
    holdout, misleading = (
        StudyHoldout(results_of(surrogate, each), GOAL, folds.to_dict(), BacktestSettings())
        for each in (studies, studies.assign(accuracy=1 - studies["accuracy"]))
    )
    names = [dataset.name for dataset in holdout.datasets]
    reported = [at for at, name in enumerate(names) if folds[name] >= FIRST_REPORTED_FOLD]
    holdout.replayed = misleading.replayed = sorted(
        reported[:count], key=lambda at: folds[names[at]]
    )
    own = figures(list(holdout.own_traces().values()))

    def truth(study: PastStudy) -> Objective:
        name = study.dataset.name
        return lambda point: Observation(point, "ok", surrogate.measure(name, point)["accuracy"])

    def report(*labels: str, found: np.ndarray) -> None:
        means = f"{found[0].mean():.1f}", f"{np.exp(found[1].mean()):.1f}"
        row(*labels, *means, p_value(found[0], own[0]))

    heading("search", "scored by", "mean regret", "trials to match", "p, against the study")
    report("the study itself", "its trials", found=own)
    scorers = {"the truth": truth, "the stand-in": lambda study: study.measure}
    for label, method, past, more in [
        ("auto", "auto", holdout, {"a forest": forest_of}),
        ("auto, with the history reversed", "auto", misleading, {}),
        ("no_history", "no_history", holdout, {}),
        ("random", "random", holdout, {}),
    ]:
        replays = [(model, at) for model, held_out in past.models(method) for at in held_out]
        for name, scorer in (scorers | more).items():
            traces = [holdout.trace(m, at, scorer(holdout.studies[at])) for m, at in replays]
            report(label, name, found=figures(traces))

    rng, held_out = np.random.default_rng(0), [holdout.studies[at] for at in holdout.replayed]
    shuffled = [StudyTrace(s, rng.permutation(s.own_scores), holdout.settings) for s in held_out]
    report("random", "the points that were run", found=figures(shuffled))
    accuracy = np.median([study.stand_in.accuracy() for study in held_out])
    print(f"\n{len(held_out)} studies; the stand-in's median accuracy is {accuracy:.2f}")


def print_time(surrogate: Surrogate, copies: int) -> None:
    """Each copy of a study has the scores of its trials in another order."""
    studies = surrogate.studies
    many = pd.concat(
        studies.assign(
            dataset=studies["dataset"] + f"-{copy}",
            accuracy=studies.groupby("dataset")["accuracy"].transform(np.roll, copy),
        )
        for copy in range(copies)
    )
    advisor, began = Advisor(results_of(surrogate, many)), time.process_time()
    report = advisor.evaluate().report
    print(f"{report.datasets} studies: {time.process_time() - began:.0f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--studies", type=int, default=20, help="how many to replay")
    parser.add_argument("--copies", type=int, help="time a back-test of so many of each study")
    arguments = parser.parse_args()
    if arguments.copies:
        print_time(Surrogate(arguments.data), arguments.copies)
    else:
        print_comparison(Surrogate(arguments.data), arguments.studies)


if __name__ == "__main__":
    main()
