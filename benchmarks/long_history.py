"""Loads histories without a server, each in a new process: python benchmarks/long_history.py

Every result of the large one is of another configuration, with a dozen parameters.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import algorank

RESULTS, DATASETS = 25_000, 1_000
STARTER = Path(algorank.__file__).with_name("starter") / "starter-classification"
# Linux passes a parent's `ru_maxrss` on to its child, and starts `VmHWM` afresh.
LOAD = """
import json, re, sys, time
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024 / 1e6
import pandas
with_pandas, began = peak(), time.process_time()
from algorank import Advisor
imported = time.process_time()
advisor = Advisor(sys.argv[1], metric="accuracy", direction="maximize")
took = time.process_time() - imported
print(json.dumps([advisor.scenario.counts.results, with_pandas, peak(), imported - began, took]))
"""


def trials() -> pd.DataFrame:
    """As Optuna's `trials_dataframe()` has them, for many studies."""
    rng = np.random.default_rng(0)
    study, number = np.divmod(np.arange(RESULTS), RESULTS // DATASETS)
    parameters = {f"rate_{i}": 10 ** rng.uniform(-4, 0, RESULTS) for i in range(7)}
    parameters |= {f"depth_{i}": rng.integers(1, 500, RESULTS) for i in range(3)}
    parameters |= {f"kind_{i}": rng.choice(["tree", "linear", "dart"], RESULTS) for i in range(2)}
    return pd.DataFrame(
        {
            "dataset": [f"study-{each}" for each in study],
            "number": number,
            "value": rng.random(RESULTS),
            **{f"params_{name}": values for name, values in parameters.items()},
            "state": "COMPLETE",
        }
    )


def as_folder(frame: pd.DataFrame, folder: Path, kind: str) -> Path:
    names = [f"configuration-{row}" for row in range(len(frame))]
    parameters = frame.filter(like="params_").rename(columns=lambda name: name[len("params_") :])
    tables = {
        "results": {"dataset": frame["dataset"], "algorithm": names, "score": frame["value"]},
        "algorithms": {
            "algorithm": names,
            "parameters": list(map(json.dumps, parameters.to_dict("records"))),
        },
    }
    folder.mkdir()
    for name, columns in tables.items():
        getattr(pd.DataFrame(columns), f"to_{kind}")(folder / f"{name}.{kind}", index=False)
    return folder


def report(title: str, path: Path) -> None:
    printed = subprocess.run([sys.executable, "-c", LOAD, path], capture_output=True, check=True)
    results, with_pandas, peak, importing, loading = json.loads(printed.stdout)
    print(
        f"| {title} | {results:,} | {with_pandas:.0f} | {peak:.0f} "
        f"| {importing:.2f} | {loading:.2f} |"
    )


def main() -> None:
    print("| History | Results | MB with pandas alone | Peak MB | Imports, s | Load, s |")
    print("|---|---|---|---|---|---|")
    report(STARTER.name, STARTER)
    with tempfile.TemporaryDirectory() as scratch:
        frame, csv, parquet = trials(), Path(scratch, "t.csv"), Path(scratch, "t.parquet")
        frame.to_csv(csv, index=False)
        frame.to_parquet(parquet)
        report("Optuna's trials, CSV", csv)
        report("Optuna's trials, Parquet", parquet)
        for kind in ("csv", "parquet"):
            report(f"results and algorithms, {kind}", as_folder(frame, Path(scratch, kind), kind))


if __name__ == "__main__":
    main()
