"""The studies of an Optuna storage: each is a dataset, and each trial a point of their space."""

from collections.abc import Iterator, Mapping, Sequence
from math import isnan, nan
from pathlib import Path
from typing import Any

import pandas as pd

from algorank.core.configuration import Configuration
from algorank.core.goal import RUNTIME
from algorank.core.spaces.inference import infer_space, widen
from algorank.core.spaces.space import Distribution, parse_space
from algorank.errors import InvalidInput, quote_names
from algorank.formats.readers.metrics import Measure
from algorank.formats.readers.rows import finish
from algorank.formats.readers.study_metrics import StudyNumbers, main_metric
from algorank.formats.source import Source
from algorank.formats.storages import load_studies, storage_name
from algorank.formats.studies import PastStudy, PastTrial, points_of
from algorank.formats.tables.table import Table


class _Trials(Table):
    """Lets messages name a study and a trial in place of a row."""

    def place(self, cells: pd.Series, position: int) -> str:
        return str(cells.index[position])


def read_storage(storage: str | Path, source: Source) -> None:
    studies = load_studies(storage).optuna_studies
    if not any(trial.parameters for study in studies for trial in study.trials):
        raise InvalidInput(f"{storage_name(storage)} holds no finished trial with parameters.")
    read_studies(studies, source)


def read_studies(studies: Sequence[PastStudy], source: Source) -> None:
    source.format = "optuna"
    ran = _that_ran(studies, source)
    numbers = [StudyNumbers(study) for study in ran]
    source.metric, source.direction = main_metric(numbers, source)
    kept, refusals = [], []
    for study, own in zip(ran, numbers, strict=True):
        try:
            kept.append((study, own, own.score(source)))
        except InvalidInput as refusal:
            refusals.append(refusal)
            source.leave_out(f"{refusal} This study is left out.")
    if refusals and not kept:
        raise refusals[0]
    if turned := [study.name for study, _, score in kept if score and score.sign < 0]:
        source.warn(
            f"The values of the studies {quote_names(turned)} are negated, so that their best "
            f"trials are best where {source.metric!r} is to {source.direction}."
        )
    source.understood |= {
        "dataset": source.options.dataset or "the study's name",
        "metric": source.metric,
        "score": ", ".join(dict.fromkeys(score.column for *_, score in kept if score)),
    }
    _state_space([study for study, *_ in kept], source)
    rows: list[dict[str, Any]] = []
    unclear: set[str] = set()
    for study, own, score in kept:
        others = list(own.others(source, score))
        unclear.update(each.name for column, each in others if not column)
        columns = {column: each for column, each in reversed(others) if column}
        rows += _rows(source, study, own, columns | ({"score": score} if score else {}))
    if rows:
        found = pd.DataFrame(rows).set_index("place")
        table = _Trials("The storage", [], lambda: iter(()), typed=True)
        source.add(table, iter([finish(table, source, found)]))
    if unclear:
        source.leave_out(
            f"The numbers {quote_names(sorted(unclear))} are left out, since their names give no "
            "direction, or do not suit them. To keep one, give its direction in the option metrics."
        )


def _that_ran(studies: Sequence[PastStudy], source: Source) -> list[PastStudy]:
    """Without the trials that chose nothing, and the studies that then have none."""
    if unfinished := sum(study.unfinished for study in studies):
        source.leave_out(f"Trials that are running or waiting are left out: {unfinished:,}.")
    if blank := sum(not trial.parameters for study in studies for trial in study.trials):
        source.leave_out(f"Trials that ended without a parameter are left out: {blank:,}.")
    trimmed = [
        study.model_copy(update={"trials": [trial for trial in study.trials if trial.parameters]})
        for study in studies
    ]
    if empty := [study.name for study in trimmed if not study.trials]:
        source.leave_out(f"Studies without a finished trial are left out: {quote_names(empty)}.")
    return [study for study in trimmed if study.trials]


def _state_space(studies: Sequence[PastStudy], source: Source) -> None:
    if isinstance(stated := source.options.space, dict):
        source.space = parse_space(stated).model_dump(mode="json")
        return
    distributions: dict[str, Distribution] = {}
    for study in studies:
        for name, each in study.distributions.items():
            distributions[name] = widen(distributions.get(name, each), each)
    groups = (group for study in studies for group in points_of(study.trials))
    try:
        source.space = infer_space(*groups, distributions=distributions).model_dump(mode="json")
    except InvalidInput as error:
        source.warn(f"The studies bring no search space. {error}")


def _rows(
    source: Source, study: PastStudy, numbers: StudyNumbers, columns: Mapping[str, Measure]
) -> Iterator[dict[str, Any]]:
    """A trial that ended well, but measured none of the scenario's metrics, has none."""
    dataset = source.checked(source.options.dataset or study.name)
    if study.group:
        source.describe_dataset(dataset, group=source.checked(study.group))
    if study.time:
        source.describe_dataset(dataset, time=study.time)
    values = {column: numbers.values(each).tolist() for column, each in columns.items()}
    for at, trial in enumerate(study.trials):
        own = {column: each[at] for column, each in values.items()}
        runtime = own.pop(RUNTIME, nan if trial.runtime is None else trial.runtime)
        if trial.status != "ok" or not all(map(isnan, own.values())):
            yield {
                "place": f"The study {study.name!r}, trial {trial.number}",
                "dataset": dataset,
                "algorithm": _describe(source, trial),
                "status": trial.status,
                "run": str(trial.number),
                "score": nan,
                "runtime": runtime,
                **(dict.fromkeys(own, nan) if trial.status == "crash" else own),
            }


def _describe(source: Source, trial: PastTrial) -> str:
    """Under the name that a session gives the point."""
    name = Configuration(None, trial.parameters).name(source.limits.max_name_length)
    source.describe_algorithm(name, parameters=trial.parameters)
    return name
