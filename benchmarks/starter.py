"""Rebuilds the starter scenarios with `algorank build-history`.

    python benchmarks/starter.py PACKAGES WORK [--jobs N]

PACKAGES is described in public_datasets.py. WORK keeps the data files and the journal, so a second
run goes on where the first one stopped.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd

import algorank
from public_datasets import TARGET, public_datasets

STARTER = Path(algorank.__file__).parent / "starter"


def write_listing(task: str, packages: Path, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    entries = []
    for dataset in public_datasets("starter"):
        if dataset.task == task:
            path = folder / f"{dataset.name}.parquet"
            if not path.exists():
                dataset.load(packages).to_parquet(path)
            entries.append({"file": path.name, "target": TARGET, "group": dataset.group})
    listing = folder / f"{task}.csv"
    pd.DataFrame(entries).to_csv(listing, index=False)
    return listing


def rebuild(task: str, packages: Path, work: Path, jobs: int) -> None:
    scenario = f"starter-{task}"
    options = {
        "--listing": write_listing(task, packages, work / "data"),
        "--task": task,
        "--journal": work / "journal",
        "--out": work / scenario,
        "--jobs": jobs,
    }
    command = [Path(sys.executable).with_name("algorank"), "build-history", scenario]
    subprocess.run([*command, *(f"{name}={value}" for name, value in options.items())], check=True)
    shutil.rmtree(STARTER / scenario, ignore_errors=True)
    shutil.move(work / scenario, STARTER / scenario)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    for task in ("classification", "regression"):
        rebuild(task, args.packages, args.work, args.jobs)


if __name__ == "__main__":
    main()
