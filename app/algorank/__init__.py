"""Which algorithm to run on a new dataset, and which one next.

The public interface is these names, and `define_problem` and `extract` in `algorank.metafeatures`.
Each is loaded when it is first used, and none loads a server, a database or a plotting library.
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
    from algorank.advisor import Advisor
    from algorank.client import Client
    from algorank.contract.history import Scenario
    from algorank.contract.jobs import Evaluation, Import, Model
    from algorank.contract.rankings import RankedAlgorithm, Ranking
    from algorank.contract.sessions import Best, NextTest, SessionDetail, SessionStep
    from algorank.integrations.optuna_sampler import AlgorankSampler as AlgorankSampler
    from algorank.integrations.sklearn.automl import AlgorankClassifier, AlgorankRegressor
    from algorank.integrations.sklearn.search import AlgorankSearchCV
    from algorank.interface.bodies import Budget
    from algorank.interface.recommender import Recommender
    from algorank.interface.session import Session

__version__ = "0.2.0"
# AlgorankSampler is left out, since `from algorank import *` must work without Optuna.
__all__ = [
    "AccessDenied",
    "Advisor",
    "AlgorankClassifier",
    "AlgorankError",
    "AlgorankRegressor",
    "AlgorankSearchCV",
    "Best",
    "Budget",
    "Client",
    "Conflict",
    "Evaluation",
    "Import",
    "InvalidInput",
    "JobFailed",
    "LimitExceeded",
    "Model",
    "NextTest",
    "NotFound",
    "RankedAlgorithm",
    "Ranking",
    "Recommender",
    "Scenario",
    "Session",
    "SessionDetail",
    "SessionStep",
    "Unavailable",
]

_NAMES_IN = {
    "advisor": ("Advisor",),
    "client": ("Client",),
    "contract.history": ("Scenario",),
    "contract.jobs": ("Evaluation", "Import", "Model"),
    "contract.rankings": ("RankedAlgorithm", "Ranking"),
    "contract.sessions": ("Best", "NextTest", "SessionDetail", "SessionStep"),
    "integrations.optuna_sampler": ("AlgorankSampler",),
    "integrations.sklearn.automl": ("AlgorankClassifier", "AlgorankRegressor"),
    "integrations.sklearn.search": ("AlgorankSearchCV",),
    "interface.bodies": ("Budget",),
    "interface.recommender": ("Recommender",),
    "interface.session": ("Session",),
}


def __getattr__(name: str) -> Any:
    for module, names in _NAMES_IN.items():
        if name in names:
            return getattr(importlib.import_module(f"algorank.{module}"), name)
    raise AttributeError(f"module 'algorank' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "AlgorankSampler", "__version__"]
