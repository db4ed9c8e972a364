"""Arrays and JSON in one NumPy archive. Nothing here can run code when it is read."""

import io
import json
from dataclasses import asdict
from typing import Any

import numpy as np

from algorank.core.history import History, Points
from algorank.core.method import State
from algorank.records import Algorithm, Dataset

ARRAY_TAG = "\0array"  # no user's key can hold a NUL


def pack(state: State) -> bytes:
    arrays: dict[str, Any] = {}

    def set_aside(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(f"a stored state holds arrays and JSON, not {type(value).__name__}")
        name = str(len(arrays))
        arrays[name] = value
        return {ARRAY_TAG: name}

    document = np.frombuffer(json.dumps(state, default=set_aside).encode(), dtype=np.uint8)
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, document=document, **arrays)
    return buffer.getvalue()


def unpack(packed: bytes) -> State:
    with np.load(io.BytesIO(packed), allow_pickle=False) as archive:
        return json.loads(
            archive["document"].tobytes(),
            object_hook=lambda node: archive[node[ARRAY_TAG]] if ARRAY_TAG in node else node,
        )


def pack_history(history: History) -> bytes:
    """Every later release must be able to read this layout: models are refitted from it."""
    return pack(
        {
            "datasets": [asdict(dataset) for dataset in history.datasets],
            "algorithms": [asdict(algorithm) for algorithm in history.algorithms],
            "scores": history.scores,
            "failed": history.failed,
            "runtimes": history.runtimes,
            "curves": vars(history.curves),
            "fold_scores": vars(history.fold_scores),
            "sign": history.sign,
            "failure_score": history.failure_score,
        }
    )


def unpack_history(packed: bytes) -> History:
    stored = unpack(packed)
    return History(
        datasets=tuple(Dataset(**dataset) for dataset in stored.pop("datasets")),
        algorithms=tuple(Algorithm(**algorithm) for algorithm in stored.pop("algorithms")),
        curves=Points(**stored.pop("curves")),
        fold_scores=Points(**stored.pop("fold_scores")),
        **stored,
    )
