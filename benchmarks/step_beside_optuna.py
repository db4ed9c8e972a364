"""One session step over HTTP beside Optuna's TPE ask + tell, on the same Postgres.

python benchmarks/step_beside_optuna.py DATA
"""

import statistics
import sys
import time
from pathlib import Path

import optuna

from algorank import Client
from algorank.core.history import History
from histories import load_history
from serving import fresh_server, load_oboe, new_database

STUDIES, TRIALS = 20, 25


def session_steps(client: Client, history: History, row: int, cost: str) -> list[float]:
    metafeatures = history.datasets[row].metafeatures
    session, seconds = client.start_session("oboe", metafeatures=metafeatures, cost=cost), []
    for _ in range(TRIALS):
        name = session.next.algorithm
        cell = row, history.algorithm_index[name]
        began = time.perf_counter()
        session.tell(name, history.scores[cell], runtime=history.runtimes[cell])
        seconds.append(time.perf_counter() - began)
    return seconds


def optuna_steps(storage: optuna.storages.RDBStorage, history: History, row: int) -> list[float]:
    sampler = optuna.samplers.TPESampler(seed=row)
    study = optuna.create_study(storage=storage, sampler=sampler, direction="maximize")
    choices = {
        "algorithm": optuna.distributions.CategoricalDistribution(list(history.algorithm_index))
    }
    seconds = []
    for _ in range(TRIALS):
        began = time.perf_counter()
        trial = study.ask(choices)
        study.tell(trial, history.scores[row, history.algorithm_index[trial.params["algorithm"]]])
        seconds.append(time.perf_counter() - began)
    return seconds


def main(data: Path) -> None:
    history = load_history(data / "oboe")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with fresh_server() as (server, client):
        load_oboe(client, data)
        storage = optuna.storages.RDBStorage(new_database(server).replace("://", "+psycopg://"))
        contenders = {
            "Optuna TPE, ask + tell": lambda row: optuna_steps(storage, history, row),
            "auto, by tests": lambda row: session_steps(client, history, row, "tests"),
            "auto, by seconds": lambda row: session_steps(client, history, row, "seconds"),
        }
        seconds: dict[str, list[float]] = {name: [] for name in contenders}
        for row in range(STUDIES + 1):  # in turns, so that all meet the same load
            for name, run in contenders.items():
                steps = run(row)
                seconds[name] += steps if row else []  # the first round warms up

    reference = statistics.fmean(seconds["Optuna TPE, ask + tell"])
    for name, steps in seconds.items():
        mean = statistics.fmean(steps)
        print(f"{name:24} {mean * 1000:6.2f} ms  {reference / mean:4.1f}×")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
