"""Runs `algorank search` on made-up tables: very large ones, and ones with nothing to learn.

    python benchmarks/search_limits.py [large] [chance]

It runs on one core, which must be otherwise idle, and prints Markdown.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import psutil

SEEDS, CHANCE_SECONDS, HELD_OUT = 5, 12, 20_000


def tall(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    X = rng.normal(size=(rows, 16)).round(3)
    codes = rng.integers(0, [3, 10, 50, 1000], (rows, 4))
    signal = X[:, 0] * X[:, 1] + np.sin(3 * X[:, 2]) + np.abs(X[:, 3]) + np.sin(codes[:, 2:]).sum(1)
    levels = {f"c{j}": "level" + pd.Series(codes[:, j]).astype(str) for j in range(4)}
    label = np.where(signal + 0.3 * rng.normal(size=rows) > 0.8, "yes", "no")
    return pd.DataFrame(X).add_prefix("x").assign(**levels, y=label)


def many_classes(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    centres, classes = np.random.default_rng(0).normal(size=(500, 20)), rng.integers(500, size=rows)
    X = (centres[classes] + 0.8 * rng.normal(size=(rows, 20))).round(3)
    return pd.DataFrame(X).add_prefix("x").assign(y=[f"class{code}" for code in classes])


def noise(rng: np.random.Generator) -> pd.DataFrame:
    return pd.DataFrame(rng.normal(size=(300, 10))).assign(y=rng.permutation(["a", "b"] * 150))


def subjects(rng: np.random.Generator) -> pd.DataFrame:
    """Each can be recognised by its rows, and has a label drawn by lot."""
    subject = np.repeat(np.arange(100), 6)
    X = rng.normal(size=(100, 10))[subject] + 0.2 * rng.normal(size=(600, 10))
    return pd.DataFrame(X).assign(subject=subject, y=rng.permutation(["a", "b"] * 50)[subject])


def search(table: pd.DataFrame, folder: Path, seconds: float, *options: str) -> dict:
    """Its report, with the seconds of the whole command and the peak of its processes' memory."""
    table.to_csv(folder / "data.csv", index=False)
    command = [sys.executable, "-m", "algorank", "search", "data.csv", "--target=y", "--json"]
    command += [f"--seconds={seconds}", "--out=model.joblib", *options]
    started, peak = time.monotonic(), 0
    with (folder / "report.json").open("w") as report:
        process = psutil.Popen(command, cwd=folder, stdout=report, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.1)
    facts = {"seconds": time.monotonic() - started, "peak": peak}
    return json.loads((folder / "report.json").read_text()) | facts


def large(folder: Path) -> None:
    print("| Table | Budget | Seconds | GB | Rows fitted | `score` | Held out | Constant guess |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for name, make, rows in (
        ("1,000,000 × 20", tall, 10**6),
        ("500 classes", many_classes, 20_000),
    ):
        rng = np.random.default_rng(1)
        table, new = make(rows, rng), make(HELD_OUT, rng)
        for seconds in (15, 30):
            found = search(table, folder, seconds)
            held_out = joblib.load(folder / "model.joblib").score(new, new["y"])
            fitted = max((member["rows"] for member in found["ensemble"]), default=0)
            print(
                f"| {name} | {seconds} | {found['seconds']:.1f} | {found['peak'] / 1e9:.1f} | "
                f"{fitted:,} | {found['score']:.3f} | {held_out:.3f} | {found['baseline']:.3f} |",
                flush=True,
            )
            print(json.dumps(found), file=sys.stderr)


def chance(folder: Path) -> None:
    print("\n| Table | `score` | Its standard error | Best test | Said to be no better |")
    print("|---|--:|--:|--:|--:|")
    for make, options in ((noise, ()), (subjects, ["--groups=subject"])):
        tables = (make(np.random.default_rng(seed)) for seed in range(SEEDS))
        runs = [search(table, folder, CHANCE_SECONDS, *options) for table in tables]
        figures = [[run["score"], run["standard_error"], run["best"]["score"]] for run in runs]
        said = sum(any("constant guess" in text for text in run["warnings"]) for run in runs)
        means = " | ".join(f"{mean:.3f}" for mean in np.mean(figures, axis=0))
        print(f"| {make.__name__} | {means} | {said} of {SEEDS} |", flush=True)


if __name__ == "__main__":
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as scratch:
        for part in (large, chance):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                part(Path(scratch))
