"""The studies of an Optuna storage: each is a dataset, and each trial a point of their space."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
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
    unclear = {name for each in kept for name in _add_results(source, *each)}
    if unclear:
        source.leave_out(
            f"The numbers {quote_names(sorted(unclear))} are left out, since it is not clear which "
            "way they are best. To keep one, give its direction in the option metrics."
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


def _add_results(
    source: Source, study: PastStudy, numbers: StudyNumbers, score: Measure | None
) -> list[str]:
    """Returns the names of the numbers that it left out."""
    others = list(numbers.others(source, score))
    metrics = {column: numbers.values(each) for column, each in reversed(others) if column}
    runs = pd.DataFrame(
        {
            "dataset": source.checked(source.options.dataset or study.name),
            "algorithm": [_describe(source, trial) for trial in study.trials],
            "status": [trial.status for trial in study.trials],
            "run": [str(trial.number) for trial in study.trials],
            "repetition": [trial.number for trial in study.trials],
            RUNTIME: metrics.pop(RUNTIME, np.array([t.runtime for t in study.trials], float)),
        },
        index=[trial.number for trial in study.trials],
    )
    values = pd.DataFrame(
        {"score": numbers.values(score) if score else np.nan} | metrics, runs.index
    )
    values.loc[runs["status"] == "crash"] = np.nan
    found = runs.join(values)[values.notna().any(axis=1) | (runs["status"] != "ok")]
    table = Table(f"The study {study.name!r}", [], lambda: iter(()), typed=True)
    source.add(table, iter([finish(table, source, found)]))
    return [each.name for column, each in others if not column]


def _describe(source: Source, trial: PastTrial) -> str:
    """Under the name that a session gives the point."""
    name = Configuration(None, trial.parameters).name(source.limits.max_name_length)
    source.describe_algorithm(name, parameters=trial.parameters)
    return name
