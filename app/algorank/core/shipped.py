"""The starters, already read and fitted: parsing and compiling would hold up a first answer.

A file is named after a digest of what it was made from. So it serves any copy of a starter,
wherever that is stored, and never one that has changed.
"""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa

from algorank import starter
from algorank.core.history import MAX_SCORE, History, Results
from algorank.core.model import Model
from algorank.core.storage import unpack_results

FOLDER = Path(starter.__file__).parent / "prepared"
METHOD = "auto"
COMPRESSION = "zstd"
MOST_CELLS = 100_000  # a larger history is no starter, and need not be digested


def shipped_results(folder: Path) -> Results | None:
    packed = _read(results_file(folder))
    return unpack_results(packed) if packed else None


def shipped_model(history: History, method: str = METHOD) -> Model | None:
    if method != METHOD or history.scores.size > MOST_CELLS:
        return None
    saved = _read(model_file(history))
    return Model.load(history, saved) if saved else None


def results_file(folder: Path) -> Path:
    return _file("results", (path.read_bytes() for path in sorted(folder.iterdir())))


def model_file(history: History) -> Path:
    datasets = [(each.name, each.group, each.time) for each in history.datasets]
    algorithms = [each.name for each in history.algorithms]
    labels = [
        history.metric,
        history.failure_score,
        history.metafeature_names,
        datasets,
        algorithms,
    ]
    # In single precision, since the last bits of a mean differ between machines.
    numbers = (
        np.nan_to_num(values + 0.0, nan=MAX_SCORE).clip(-MAX_SCORE, MAX_SCORE).astype("<f4")
        for values in (history.scores, history.failed, history.runtimes, history.metafeatures)
    )
    text = json.dumps(labels, default=str).encode()
    return _file("model", [text, *(each.tobytes() for each in numbers)])


def _file(kind: str, content: Iterable[bytes]) -> Path:
    return FOLDER / f"{kind}-{hashlib.sha256(b''.join(content)).hexdigest()[:16]}.zst"


def _read(path: Path) -> bytes | None:
    if not path.exists():
        return None
    with pa.input_stream(path, compression=COMPRESSION) as stream:
        return bytes(stream.read())
