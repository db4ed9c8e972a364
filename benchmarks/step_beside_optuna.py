"""One session step over HTTP beside Optuna's TPE ask + tell, on the same Postgres.

python benchmarks/step_beside_optuna.py DATA [listed] [space]

`space` needs `pip install onnxruntime`.
"""

import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import optuna

from algorank import Client
from algorank.core.history import History
from histories import load_history
from serving import ACCURACY, fresh_server, load_oboe, new_database

LISTED_STUDIES, LISTED_TRIALS = 20, 25
SPACE_STUDIES, SPACE_TRIALS = 5, 50
OPTUNA = "Optuna TPE, ask + tell"


@contextmanager
def timed(seconds: list[float]) -> Iterator[None]:
    """Adds to the latest step."""
    began = time.perf_counter()
    yield
    seconds[-1] += time.perf_counter() - began


def new_study(storage: optuna.storages.RDBStorage, seed: int) -> optuna.Study:
    sampler = optuna.samplers.TPESampler(seed=seed)
    return optuna.create_study(storage=storage, sampler=sampler, direction="maximize")


def listed_session(client: Client, history: History, cost: str, row: int) -> list[float]:
    metafeatures = history.datasets[row].metafeatures
    session, seconds = client.start_session("oboe", metafeatures=metafeatures, cost=cost), []
    for _ in range(LISTED_TRIALS):
        name = session.next.algorithm
        cell = row, history.algorithm_index[name]
        seconds.append(0.0)
        with timed(seconds):
            session.tell(name, history.scores[cell], runtime=history.runtimes[cell])
    return seconds


def listed_study(storage: optuna.storages.RDBStorage, history: History, row: int) -> list[float]:
    study, seconds, index = new_study(storage, row), [], history.algorithm_index
    choices = {"algorithm": optuna.distributions.CategoricalDistribution(list(index))}
    for _ in range(LISTED_TRIALS):
        seconds.append(0.0)
        with timed(seconds):
            trial = study.ask(choices)
            study.tell(trial, history.scores[row, index[trial.params["algorithm"]]])
    return seconds


def listed(client: Client, storage: optuna.storages.RDBStorage, data: Path) -> None:
    history = load_history(data / "oboe")
    load_oboe(client, data)
    contenders = {
        OPTUNA: partial(listed_study, storage, history),
        "auto, by tests": partial(listed_session, client, history, "tests"),
        "auto, by seconds": partial(listed_session, client, history, "seconds"),
    }
    compare(contenders, LISTED_STUDIES)


def space(client: Client, storage: optuna.storages.RDBStorage, data: Path) -> None:
    """The history is the studies of four folds in five. Only the tuners' own calls are timed."""
    from space_peers import point_of, suggest
    from surrogates import Surrogate

    surrogate = Surrogate(data / "spaces" / "xgboost")
    held_out = surrogate.datasets.query("fold == 1").index
    past = surrogate.studies[~surrogate.studies["dataset"].isin(held_out)]

    def past_result(row: dict) -> dict:
        parameters = point_of(row, surrogate.space)
        return {"dataset": row["dataset"], "parameters": parameters, "score": row["accuracy"]}

    client.create_scenario("xgboost", **ACCURACY, space=surrogate.space)
    client.add_results("xgboost", (past_result(row) for row in past.to_dict("records")))

    def session_steps(number: int) -> list[float]:
        session, seconds = client.start_session("xgboost", seed=number), []
        for _ in range(SPACE_TRIALS):
            score = surrogate.measure(held_out[number], session.next.parameters)["accuracy"]
            seconds.append(0.0)
            with timed(seconds):
                session.tell(session.next.algorithm, score)
        return seconds

    def optuna_steps(number: int) -> list[float]:
        study, seconds = new_study(storage, number), []
        for _ in range(SPACE_TRIALS):
            seconds.append(0.0)
            with timed(seconds):
                trial = study.ask()
                parameters = suggest(trial, surrogate.space)
            score = surrogate.measure(held_out[number], parameters)["accuracy"]
            with timed(seconds):
                study.tell(trial, score)
        return seconds

    compare({OPTUNA: optuna_steps, "auto, in a space": session_steps}, SPACE_STUDIES)


def compare(contenders: dict[str, Callable[[int], list[float]]], studies: int) -> None:
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for number in range(studies + 1):  # in turns, so that all meet the same load
        for name, run in contenders.items():
            steps = run(number)
            seconds[name] += steps if number else []  # the first round warms up

    reference = statistics.fmean(seconds[OPTUNA])
    for name, steps in seconds.items():
        mean = statistics.fmean(steps)
        print(f"{name:24} {mean * 1000:6.2f} ms  {reference / mean:4.1f}×")


def main(data: Path, parts: list[str]) -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with fresh_server() as (server, client):
        storage = optuna.storages.RDBStorage(new_database(server).replace("://", "+psycopg://"))
        for part in (listed, space):
            if not parts or part.__name__ in parts:
                part(client, storage, data)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
