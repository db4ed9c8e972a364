"""The names that the export writes and the import looks for."""

import hashlib
import re
from pathlib import Path

MANIFEST = "scenario.json"
FORMAT_VERSION = 2  # adds further metrics, the space, pruned results, retirement, times and notes

ASLIB_DESCRIPTION = "description.txt"
ASLIB_RUNS = "algorithm_runs.arff"
ASLIB_FEATURES = "feature_values.arff"
ASLIB_FEATURE_STATUS = "feature_runstatus.arff"
ASLIB_FOLDS = "cv.arff"
ASLIB_TRAITS = "algorithm_feature_values.arff"
ASLIB_FILES = (ASLIB_DESCRIPTION, ASLIB_RUNS, ASLIB_FEATURES, ASLIB_FOLDS, ASLIB_TRAITS)
# ASlib has no place for curves, fold scores or estimators, so its export also has a full copy.
ASLIB_COPY = "algorank"
PAR_FACTOR = 10

# The tables of a folder, in the order in which they are read: `datasets` corrects `metafeatures`.
PARTS = (
    "metafeatures",
    "datasets",
    "folds",
    "algorithms",
    "runtimes",
    "curves",
    "fold_results",
    "results",
)
RUNTIME_STEMS = ("runtimes", "runtime", "times")
TABLE_SUFFIX = re.compile(
    r"(?i)\.(csv|tsv|tab|xlsx|xlsm|xls|parquet|pq|json|jsonl|ndjson|arff)(\.gz)?$"
)
HIDDEN_PREFIXES = (".", "__MACOSX", "~$")

_PART_OF = {part.replace("_", ""): part for part in PARTS}
_PART_OF |= dict.fromkeys(RUNTIME_STEMS, "runtimes") | {"scores": "results"}


def part_called(name: str) -> str | None:
    """`Fold results` gives `fold_results`."""
    return _PART_OF.get(re.sub(r"[\W_]", "", name).casefold())


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
