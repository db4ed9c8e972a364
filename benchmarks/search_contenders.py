"""The contenders of search.py. Each runs as a process of its own, on one core."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd

from algorank.formats import ScenarioContent, write_export
from algorank.records import RESULT_DTYPES, Algorithm, Dataset, Task
from algorank.runner.catalogue import built_in_algorithms
from algorank.runner.scoring import DEFAULT_METRICS
from public_datasets import TARGET

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


@dataclass(frozen=True)
class Contest:
    folder: Path  # with train.csv, test.csv (which lacks the target) and truth.csv
    task: Task
    seconds: float
    peers: Path  # the Python of the peers' environment


# The predictions for the test rows, and what else is known: at least `seconds`.
Entry = tuple[np.ndarray, dict[str, Any]]


def search(contest: Contest, *options: str) -> Entry:
    """The whole command is on the clock: the interpreter, the imports and saving the model."""
    out = contest.folder / "model.joblib"
    command = [sys.executable, "-m", "algorank", "search", contest.folder / "train.csv", "--json"]
    settings = {"target": TARGET, "task": contest.task, "seconds": contest.seconds, "out": out}
    started = time.monotonic()
    report = json.loads(_run(*command, *(f"--{k}={v}" for k, v in settings.items()), *options))
    seconds = time.monotonic() - started
    predicted = joblib.load(out).predict(pd.read_csv(contest.folder / "test.csv"))
    out.unlink()
    return predicted, {**report, "seconds": seconds}


def search_without_history(contest: Contest) -> Entry:
    """The catalogue's usual guess comes first, and then the rest in random order."""
    first, *rest = built_in_algorithms(contest.task)
    rest = [algorithm for algorithm in rest if in_default_install(algorithm)]
    random.Random(contest.folder.name).shuffle(rest)
    order = [first, *rest]
    scores = [1 - place / len(order) for place in range(len(order))]
    rows = {"algorithm": [each.name for each in order], "score": scores, "dataset": "made-up"}
    results = pd.DataFrame(rows | {"status": "ok", "repetition": 1}, columns=list(RESULT_DTYPES))
    content = ScenarioContent(
        name="order",
        metric=DEFAULT_METRICS[contest.task],
        direction="maximize",
        failure_score=None,
        datasets=[Dataset("made-up")],
        algorithms=order,
        results=[results.astype(RESULT_DTYPES)],
    )
    with tempfile.TemporaryDirectory() as scratch:
        write_export(content, "parquet", folder := Path(scratch, "order"))
        return search(contest, f"--history={folder}", "--history-option=method=average_rank")


def in_default_install(algorithm: Algorithm) -> bool:
    return not algorithm.name.startswith(("catboost", "xgboost"))


def peer(name: str, contest: Contest) -> Entry:
    script = Path(__file__).with_name("search_peers.py")
    files = [contest.folder / f"{part}.csv" for part in ("train", "test", "predicted")]
    printed = _run(contest.peers, script, name, contest.task, contest.seconds, *files)
    return pd.read_csv(files[-1])[TARGET].to_numpy(), {"seconds": float(printed.split()[-1])}


def _run(*command: object) -> str:
    environment = os.environ | ONE_THREAD
    words = [str(word) for word in command]
    return subprocess.run(
        words, env=environment, check=True, stdout=subprocess.PIPE
    ).stdout.decode()


CONTENDERS: dict[str, Callable[[Contest], Entry]] = {
    "search": search,
    "no-history": search_without_history,
    "flaml": partial(peer, "flaml"),
    "flaml-catboost": partial(peer, "flaml-catboost"),
    "autogluon": partial(peer, "autogluon"),
}
