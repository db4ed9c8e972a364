"""What the name of a column suggests, however it is spelled."""

import re

from algorank.core.metrics import words
from algorank.formats.tables.table import Table

# A role's own name wins over its synonyms.
_SYNONYMS = {
    "dataset": "datasetname datasetid data dataname dataid did task taskname taskid instance "
    "instanceid problem benchmark",
    "algorithm": "algorithmname algorithmid algo alg model modelname modeltype method learner "
    "classifier regressor estimator estimatorname solver pipeline workflow framework config "
    "configuration",
    "runtime": "time seconds secs duration elapsed elapsedtime walltime cputime totaltime "
    "fittime traintime trainingtime runningtime",
    "status": "runstatus state",
    "repetition": "rep repeat replicate run runid seed trial",
    "fold": "cvfold foldid foldno foldnumber",
    "sample_size": "trainsize trainingsize sizetrain ntrain nresources anchor",
    "metric": "metricname measure function metrictype evalmetric scoring",
}
_NAMES = {role: set(names.split()) for role, names in _SYNONYMS.items()}
_SECONDS_IN = {
    **dict.fromkeys(["ms", "millis", "milliseconds"], 0.001),
    **dict.fromkeys(["s", "sec", "secs", "seconds"], 1.0),
    **dict.fromkeys(["min", "mins", "minutes"], 60.0),
    **dict.fromkeys(["h", "hours"], 3600.0),
}
_TOOL_PREFIX = re.compile(r"(?i)^(params?[._ ]|config[/.]|tags\.|user.attrs.|userattribute )")


def key(name: str) -> str:
    """A column's name without letter case, spaces and punctuation."""
    return "".join(words(name))


def without_prefix(column: str) -> str:
    return _TOOL_PREFIX.sub("", column)


def seconds_in_unit(column: str) -> float:
    """`time (ms)` gives 0.001."""
    return _SECONDS_IN.get((words(column) or [""])[-1], 1.0)


def suits(column: str, role: str) -> bool:
    parts = words(without_prefix(column))
    if role == "runtime" and len(parts) > 1 and parts[-1] in _SECONDS_IN:
        parts = [word for word in parts[:-1] if word != "in"]
    return "".join(parts) == key(role) or "".join(parts) in _NAMES[role]


def has_columns(table: Table, *names: str) -> bool:
    return {key(name) for name in names} <= {key(column) for column in table.named}


def has_role(table: Table, role: str) -> bool:
    return any(suits(column, role) for column in table.named)
