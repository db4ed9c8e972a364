"""What each kind of job does."""

from collections.abc import Callable

from algorank.db.store import Store
from algorank.services.evaluations import run_evaluation
from algorank.services.imports import run_import
from algorank.services.models import run_fit
from algorank.services.queue import Claim, Kind

WORK: dict[Kind, Callable[[Store, Claim], None]] = {
    "model": run_fit,
    "refit": run_fit,
    "stopgap": run_fit,
    "import": run_import,
    "evaluation": run_evaluation,
}
