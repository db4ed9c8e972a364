"""Reads each starter, fits `auto` to each of its metrics, and saves all that in the package.

python benchmarks/starter_models.py
"""

import shutil
from pathlib import Path

import pyarrow as pa

from algorank.core import shipped
from algorank.core.auto import Auto, Constants
from algorank.core.history.tempering import tempered
from algorank.core.method import Options, ignore_progress
from algorank.core.model import Model
from algorank.core.storage import pack_results
from algorank.formats import read_results
from algorank.starter import STARTERS


class SmallerForests(Auto):
    """For the further metrics. Trees are most of a model's bytes."""

    constants = Constants(tree_range=(150, 150))


def save(path: Path, content: bytes, label: str) -> None:
    path.write_bytes(pa.Codec(shipped.COMPRESSION, 19).compress(content, asbytes=True))
    print(label, path.name, f"{path.stat().st_size:,} bytes")


shutil.rmtree(shipped.FOLDER, ignore_errors=True)
shipped.FOLDER.mkdir()
for starter in STARTERS.values():
    results, _ = read_results(starter.folder)
    save(shipped.results_file(starter.folder), pack_results(results), starter.name)
    for metric in results.directions:
        history, method = (
            results.matrix(metric),
            Auto if metric == results.metric else SmallerForests,
        )
        state = method.learn(tempered(history), Options(), ignore_progress)
        save(shipped.model_file(history), Model.restore(history, "auto", {}, state).save(), metric)
