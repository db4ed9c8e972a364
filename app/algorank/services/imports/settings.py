"""What an import makes of its scenario's settings, and when the two contradict each other."""

from typing import Any

import pandas as pd

from algorank.contract.history import ScenarioSettings
from algorank.core.metric_names import counterpart
from algorank.core.spaces.inference import merge_spaces
from algorank.core.spaces.space import parse_space
from algorank.errors import Conflict, InvalidInput
from algorank.formats.options import ImportOptions
from algorank.formats.readers.results import Objective, check_new_direction, settle_objective
from algorank.formats.source import Source
from algorank.records import further_metrics, metric_column
from algorank.services import scenarios
from algorank.services.editor import Editor
from algorank.services.metrics import with_further_metrics
from algorank.services.paging import Row


def hinted(options: ImportOptions, stored: Row | None) -> ImportOptions:
    """What the scenario knows helps to read the file. The user's word comes first."""
    if stored is None:
        return options
    known = {"metric": stored.metric, "direction": stored.direction, "space": stored.space}
    metrics = stored.metrics | (options.metrics or {})
    given = options.model_dump(exclude_none=True)
    return ImportOptions(**known | given | {"metrics": metrics or None})


def wanted_settings(
    scenario: str, options: ImportOptions, source: Source, stored: Row | None, notes: list[str]
) -> ScenarioSettings:
    """A preview goes on without a metric or direction, so that it can show what the file holds."""
    stated = settle_objective(options, source)
    if stored:
        stated = stated.completed_by(Objective(stored.metric, stored.direction, stored.task))
    else:
        check_new_direction(stated, source)
    if stated.lacking:
        message = f"The scenario {scenario} does not exist, and {stated.lacking}"
        if not options.dry_run:
            raise InvalidInput(message)
        notes.append(message)
    return ScenarioSettings(
        metric=stated.metric or "score", direction=stated.direction or "maximize", task=stated.task
    )


def require_agreement(stored: Row, wanted: ScenarioSettings) -> None:
    if stored.task and wanted.task not in (None, stored.task):
        raise Conflict(
            f"{stored.name} is for {stored.task}, but this import is for {wanted.task}. "
            "Import it into another scenario."
        )
    if not scenarios.agrees(stored, wanted):
        remedy = "Import it into another scenario"
        if not stored.result_count:
            remedy = "Change or delete this empty scenario, or import it into another scenario"
        if stored.direction == wanted.direction:
            remedy += f" or, if the two are one metric, set the option metric to {stored.metric!r}"
        raise Conflict(
            f"{stored.name} measures {stored.metric!r}, to {stored.direction}, but this import "
            f"brings {wanted.metric!r}, to {wanted.direction}. {remedy}."
        )


def adopt_metrics(editor: Editor, source: Source) -> None:
    """The scenario gains the further metrics that it does not have under any spelling or sign."""
    stored, main = editor.setting("metrics"), editor.scenario.metric
    brought = {
        name: direction
        for name, direction in source.metrics.items()
        if (match := counterpart(name, [main, *stored])) is None
        or (match[0] != main and match[1] > 0)
    }
    metrics = with_further_metrics(editor.connection, editor.scenario, main, brought)
    editor.change_settings(metrics=metrics)


def in_stored_metrics(editor: Editor, frame: pd.DataFrame) -> pd.DataFrame:
    """With the spelling and the sign that the scenario has for each further metric."""
    given, columns = further_metrics(frame.columns), {}
    for name in given:
        if match := counterpart(name, editor.setting("metrics")):
            stored, sign = match
            columns[metric_column(stored)] = sign * frame[metric_column(name)]
    return frame.drop(columns=[metric_column(name) for name in given]).assign(**columns)


def adopt_the_rest(
    editor: Editor, options: ImportOptions, source: Source, wanted: ScenarioSettings
) -> list[str]:
    """The space, the task and the score of a failure, once the file is read. Returns warnings."""
    stored = editor.scenario
    editor.change_settings(space=_space(stored.space, options, source))
    if wanted.task and not stored.result_count:
        editor.change_settings(task=wanted.task)
    if source.failure_score in (None, stored.failure_score):
        return []
    if stored.failure_score is None and not stored.result_count:
        editor.change_settings(failure_score=source.failure_score)
        return []
    stated = source.failure_score
    return [f"The file counts a failed run as {stated:g}. The scenario keeps its own rule."]


def _space(stored: dict[str, Any] | None, options: ImportOptions, source: Source) -> Any:
    """One that the user gives takes the stored one's place. One that a file brings widens it."""
    if isinstance(options.space, dict):
        return parse_space(options.space).model_dump(mode="json", exclude_unset=True)
    if stored is None or source.space is None:
        return stored or source.space
    known = parse_space(stored)
    widened = merge_spaces(known, parse_space(source.space))
    return stored if repr(widened) == repr(known) else widened.model_dump(mode="json")
