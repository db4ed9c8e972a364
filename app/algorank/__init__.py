"""Which algorithm to run on a new dataset, and which one next.

The public interface is these names, and `define_problem` and `extract` in `algorank.metafeatures`.
Importing them loads no server code.
"""

import importlib
from typing import TYPE_CHECKING, Any

from algorank.errors import (
    AccessDenied,
    AlgorankError,
    Conflict,
    InvalidInput,
    JobFailed,
    LimitExceeded,
    NotFound,
    Unavailable,
)

if TYPE_CHECKING:
    from algorank.client import Client, Session
    from algorank.integrations.optuna_sampler import AlgorankSampler as AlgorankSampler
    from algorank.integrations.sklearn.search import AlgorankSearchCV

__version__ = "0.1.0"
# AlgorankSampler is left out, since `from algorank import *` must work without Optuna.
__all__ = [
    "AccessDenied",
    "AlgorankError",
    "AlgorankSearchCV",
    "Client",
    "Conflict",
    "InvalidInput",
    "JobFailed",
    "LimitExceeded",
    "NotFound",
    "Session",
    "Unavailable",
]

_HOME_OF = {
    "AlgorankSampler": "algorank.integrations.optuna_sampler",
    "AlgorankSearchCV": "algorank.integrations.sklearn.search",
    "Client": "algorank.client",
    "Session": "algorank.client",
}


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'algorank' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOME_OF[name]), name)
