"""How the time and memory of a search in a space grow with past studies and with trials.

pip install onnxruntime
python benchmarks/space_scaling.py DATA/spaces/xgboost
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from algorank import Advisor, Session
from algorank.core.spaces.cube import Cube
from algorank.core.spaces.space import parse_space
from costs import cpu_seconds, peak_megabytes
from space_runs import TRIALS, advisor_of
from surrogates import Surrogate

STEPS = 44  # that are timed together, so that they include their share of the kernel's refits


def random_studies(problem: Surrogate, count: int, trials: int) -> pd.DataFrame:
    cube, rng, studies = Cube(parse_space(problem.space)), np.random.default_rng(0), []
    for number, code in enumerate(np.resize(problem.datasets["code"], count)):
        points = [cube.decode(each) for each in cube.draw(trials, rng)]
        study = pd.DataFrame(points, columns=list(problem.space))
        metrics = problem.measure_many(code, points)
        studies.append(study.assign(dataset=f"study {number}", trial=range(trials), **metrics))
    return pd.concat(studies, ignore_index=True)


def first_answer(problem: Surrogate, studies: pd.DataFrame) -> Advisor:
    advisor = advisor_of(problem, studies)
    advisor.rank(top=1)
    return advisor


def take_steps(problem: Surrogate, session: Session, count: int) -> None:
    for _ in range(count):
        metrics = problem.measure(problem.datasets.index[0], session.next.parameters)
        session.tell(session.next.algorithm, metrics["accuracy"], runtime=metrics["runtime"])


def step_costs(problem: Surrogate, advisor: Advisor, trials: int) -> list[float]:
    """Milliseconds and megabytes of a step, around the session's so-manyth trial."""
    session = advisor.start_session()
    take_steps(problem, session, trials - STEPS // 2)
    seconds = cpu_seconds(partial(take_steps, problem, session, STEPS))
    return [1000 * seconds / STEPS, peak_megabytes(partial(take_steps, problem, session, 8))]


def print_rows(names: list[str], small: list[float], large: list[float]) -> None:
    for name, few, many in zip(names, small, large, strict=True):
        print(f"| {name} | {few:.1f} | {many:.1f} | {many / few:.1f} |", flush=True)


def main() -> None:
    problem, costs, advisors = Surrogate(Path(sys.argv[1])), [], []
    first_answer(problem, random_studies(problem, 2, TRIALS))  # loads the libraries
    for count in (100, 1000):
        start = partial(first_answer, problem, random_studies(problem, count, TRIALS))
        seconds = cpu_seconds(lambda start=start: advisors.append(start()))
        costs.append([seconds, peak_megabytes(start), *step_costs(problem, advisors[-1], TRIALS)])
    print("| Past studies | 100 | 1,000 | Ratio |\n|---|--:|--:|--:|")
    print_rows(["reading and fitting, s", "its memory, MB", "step, ms", "its memory, MB"], *costs)
    print("\n| Trials in the session | 50 | 500 | Ratio |\n|---|--:|--:|--:|")
    print_rows(["step, ms", "its memory, MB"], costs[0][2:], step_costs(problem, advisors[0], 500))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
