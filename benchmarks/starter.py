"""Rebuilds the starter scenarios, as `algorank build-history` would with a cheaper protocol.

    pip install '.[boosters]'
    python benchmarks/starter.py PACKAGES WORK [--jobs N]

PACKAGES is described in public_datasets.py. WORK keeps the data files and the journal, so a second
run goes on where the first one stopped. Run starter_models.py afterwards.
"""

import argparse
import shutil
import zlib
from collections.abc import Sequence
from pathlib import Path

from algorank.runner.catalogue import built_in_algorithms
from algorank.runner.evaluators import ProcessEvaluator
from algorank.runner.history.build import HistoryBuild, Test
from algorank.runner.history.export import write_folder
from algorank.runner.history.protocol import DataFile, Protocol
from algorank.runner.scoring import DEFAULT_METRICS
from algorank.starter import STARTERS, starter_for
from public_datasets import TARGET, PublicDataset, public_datasets
from search_contenders import in_default_install

CATBOOST_EVERY = 5  # tables, since it takes half as long as all the others together


def is_wanted(test: Test) -> bool:
    is_drawn = zlib.crc32(test.file.name.encode()) % CATBOOST_EVERY == 0
    return not test.algorithm.name.startswith("catboost") or (is_drawn and not test.sample_size)


def plan(tables: Sequence[PublicDataset], packages: Path, work: Path) -> HistoryBuild:
    """For tables of one task."""
    task = tables[0].task
    protocol = Protocol(
        task, DEFAULT_METRICS[task], time_limit=30, test_rows=1000, largest_sample=512
    )
    build = HistoryBuild(built_in_algorithms(task), protocol, work / "journal")
    (work / "data").mkdir(parents=True, exist_ok=True)
    for table in tables:
        path = work / "data" / f"{table.name}.parquet"
        if not path.exists():
            table.load(packages).to_parquet(path)
        build.add(DataFile(table.name, path, TARGET, table.group or None))
    build.tests = list(filter(is_wanted, build.tests))
    return build


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    for task in DEFAULT_METRICS:
        tables = [table for table in public_datasets("starter") if table.task == task]
        build, starter = plan(tables, args.packages, args.work), STARTERS[starter_for(task)]
        with ProcessEvaluator(args.jobs) as evaluator:
            build.run(evaluator)
        build.choose_portfolio(list(filter(in_default_install, build.algorithms)))
        shutil.rmtree(starter.folder)
        write_folder(build, starter.name, starter.folder)


if __name__ == "__main__":
    main()
