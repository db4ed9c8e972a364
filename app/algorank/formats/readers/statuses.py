"""The words by which people and tools say how a run ended."""

import unicodedata

import pandas as pd

from algorank.formats.readers.headers import key
from algorank.records import STATUSES

# Two more while a file is read. No result keeps them.
UNFINISHED = "unfinished"  # says nothing of the algorithm, so the row is left out
NOT_A_NUMBER = "nan"  # the run ended with that score, which an empty cell does not say
STATUS_TYPE = pd.CategoricalDtype([*STATUSES, UNFINISHED, NOT_A_NUMBER])

_WORDS = {
    "ok": "success successful succeeded finished complete completed done solved",
    "timeout": "timedout timelimit outoftime oot tle dnf",
    "memout": "oom outofmemory memoryerror",
    "crash": "crashed fail failed failure error exception",
    "not_applicable": "",
    "other": "killed aborted",
    "pruned": "earlystopped stoppedearly",
    UNFINISHED: "running waiting scheduled pending queued cancelled canceled skipped "
    "notrun todo tbd",
}
_STATUS_OF = {
    word: status for status, more in _WORDS.items() for word in [key(status), *more.split()]
}


def status_of(text: str) -> str | None:
    return _STATUS_OF.get(key(unicodedata.normalize("NFKC", text)))
