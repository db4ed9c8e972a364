"""The names that the export writes and the import looks for."""

import hashlib
from pathlib import Path

MANIFEST = "scenario.json"
FORMAT_VERSION = 1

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


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
