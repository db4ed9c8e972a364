"""Results that came as JSON, held against their scenario's space and metrics."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import pandas as pd

from algorank.contract.history import NewResult, ResultEdit, ResultFields, ResultKey
from algorank.core.configuration import Configuration
from algorank.core.spaces.space import parse_space
from algorank.db.tables import algorithms, datasets
from algorank.errors import InvalidInput, NotFound
from algorank.services.editor import Editor, results_frame
from algorank.services.metrics import Measurements
from algorank.services.named_rows import NAMED_RESULTS, named


class _Key(NamedTuple):
    dataset: str
    algorithm: str
    repetition: int
    fold: int | None
    sample_size: int | None


class PostedResults:
    def __init__(self, editor: Editor) -> None:
        self._editor, scenario = editor, editor.scenario
        self._measurements = Measurements(editor.connection, scenario)
        self._space = parse_space(scenario.space) if scenario.space else None
        self.points: dict[str, dict[str, Any]] = {}  # the parameters behind each made name
        self.still_failed: list[str] = []  # the results that got a score which does not count

    def frame(self, results: Sequence[NewResult]) -> pd.DataFrame:
        rows = []
        for position, result in enumerate(results):
            with _blaming(position):
                metrics = self._measurements.by_stored_name(result.metrics)
                self._measurements.check(result.status, result.score, metrics)
                rows.append(vars(result) | {"algorithm": self._name(result), "metrics": metrics})
        return results_frame(rows)

    def edited(self, edits: Sequence[ResultEdit]) -> pd.DataFrame:
        """The stored results that these name, with the fields that they give."""
        keys = []
        for position, edit in enumerate(edits):
            with _blaming(position):
                repetition = 1 if edit.repetition is None else edit.repetition
                name = self._name(edit)
                keys.append(_Key(edit.dataset, name, repetition, edit.fold, edit.sample_size))
        rows = self._stored(set(keys))
        for position, (key, edit) in enumerate(zip(keys, edits, strict=True)):
            with _blaming(position):
                if key not in rows:
                    raise NotFound(_absence(key))
                self._apply(edit, rows[key])
            if edit.score is not None and rows[key]["status"] not in ("ok", edit.status):
                self.still_failed.append(ResultKey(**key._asdict()).place)
        return results_frame(rows.values())

    def _name(self, result: ResultFields) -> str:
        if result.parameters is None:
            assert result.algorithm is not None
            return result.algorithm
        parameters = self._space.check(result.parameters) if self._space else result.parameters
        point = Configuration.of(None, parameters)
        name = point.name(self._editor.store.settings.max_name_length)
        if result.algorithm not in (None, name):
            raise InvalidInput(
                f"these parameters are called {name!r}, not {result.algorithm!r}. Give either "
                "algorithm or parameters."
            )
        self.points[name] = point.parameters
        return name

    def _stored(self, keys: set[_Key]) -> dict[_Key, dict[str, Any]]:
        scenario = self._editor.scenario.id
        query = NAMED_RESULTS.where(
            named(datasets, scenario, {key.dataset for key in keys}),
            named(algorithms, scenario, {key.algorithm for key in keys}),
        )
        rows = self._editor.connection.execute(query).mappings()
        keyed = ((_Key(*(row[field] for field in _Key._fields)), row) for row in rows)
        return {key: dict(row) for key, row in keyed if key in keys}

    def _apply(self, edit: ResultEdit, row: dict[str, Any]) -> None:
        metrics = self._measurements.by_stored_name(edit.metrics)
        row |= edit.model_dump(include={"score", "runtime", "status", "note"}, exclude_unset=True)
        row["metrics"] = {k: v for k, v in (row["metrics"] | metrics).items() if v is not None}
        if row["status"] == "ok" and row["score"] is None and not row["metrics"]:
            raise InvalidInput("this would leave a run that is ok without a score. Set its status.")
        score = row["score"] if "status" in edit.model_fields_set else edit.score
        self._measurements.check(row["status"], score, metrics)


@contextmanager
def _blaming(position: int) -> Iterator[None]:
    try:
        yield
    except (InvalidInput, NotFound) as error:
        raise type(error)(f"results[{position}]: {error}") from None


def _absence(key: _Key) -> str:
    place = ResultKey(**key._asdict()).place
    return f"there is no result of {place}. GET lists the stored ones, and POST adds one."
