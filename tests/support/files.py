"""Writes small files and reads them as an import does."""

import zipfile
from dataclasses import dataclass

import pandas as pd

from algorank.formats import ImportOptions, ReadLimits, Source, open_source
from algorank.formats.tables.files import open_files
from algorank.records import RESULT_DTYPES, further_metrics, metric_column
from support.histories import matrix_of


@dataclass
class Imported:
    source: Source
    results: pd.DataFrame

    def rows(self, *columns):
        """Tuples of these columns, by default the first three, with None for what is missing."""
        chosen = self.results[list(columns or ("dataset", "algorithm", "score"))].astype(object)
        return list(chosen.where(chosen.notna(), None).itertuples(index=False, name=None))

    @property
    def warnings(self):
        return "\n".join(self.source.warnings)

    def history(self, direction="maximize"):
        source = self.source
        return matrix_of(
            self.results,
            source.datasets,
            source.algorithms,
            direction=source.direction or direction,
            failure_score=source.failure_score,
        )

    def best_first(self, direction="maximize"):
        history = self.history(direction)
        order = (-history.scores.mean(axis=0)).argsort(kind="stable")
        return [history.algorithms[index] for index in order]


def load(path, limits=None, **options):
    with open_source(path, ImportOptions(**options), limits) as source:
        chunks = list(source.results())
    for chunk in chunks:
        further = dict.fromkeys(map(metric_column, further_metrics(chunk.columns)), "float64")
        assert chunk.dtypes.astype(str).to_dict() == RESULT_DTYPES | further
    empty = pd.DataFrame(columns=list(RESULT_DTYPES))
    return Imported(source, pd.concat(chunks or [empty], ignore_index=True).astype(RESULT_DTYPES))


def read_table(path, **options):
    """The cells of a file as its reader gives them, and the remarks on it."""
    with open_files(path, ImportOptions(**options), ReadLimits()) as files:
        table = files.table(files.members[0])
        return table.whole(), "\n".join(table.all_remarks)


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def save_zip(path, entries, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return path
