"""The metrics of Optuna studies, which unlike the rows of one table may each measure another."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from algorank.core.arrays import Floats
from algorank.core.goal import RUNTIME, sign_of
from algorank.core.metric_names import counterpart
from algorank.core.metrics import find_metric, identity, is_generic, usual_direction
from algorank.errors import InvalidInput
from algorank.formats.readers.metrics import (
    Measure,
    as_further,
    as_main,
    choose_main,
    group_measures,
    in_range,
)
from algorank.formats.source import Source
from algorank.formats.studies import PastStudy, objective_name
from algorank.records import Direction, metric_column

UNNAMED = objective_name(0)  # as a scenario's metric: each study's own first objective


class StudyNumbers:
    """A study's objectives, constraints and user attributes, named as in `trials_dataframe`."""

    def __init__(self, study: PastStudy) -> None:
        self.name, self.measures = study.name, list[Measure]()
        trials, named = study.trials, dict(enumerate(study.metric_names or []))
        self._cells: dict[str, Floats] = {}
        self._is_ok = np.array([trial.status == "ok" for trial in trials])
        for place, direction in enumerate(study.directions):
            name = named.get(place) or objective_name(place)
            values = [dict(enumerate(trial.values)).get(place) for trial in trials]
            column = f"value_{name}" if named else name
            if len(study.directions) > 1:
                column = f"values_{named.get(place, place)}"
            self._add(column, name, values, direction, is_declared=True)
        for name in dict.fromkeys(name for trial in trials for name in trial.constraints):
            self._add(name, name, [trial.constraints.get(name) for trial in trials], "minimize")
        for name in dict.fromkeys(name for trial in trials for name in trial.attributes):
            self._add(f"user_attrs_{name}", name, [trial.attributes.get(name) for trial in trials])

    def values(self, measure: Measure) -> Floats:
        return self._cells[measure.column] * measure.sign + 0.0

    def score(self, source: Source) -> Measure | None:
        """None if the study has only further metrics. Raises if it measures something else."""
        metric, direction, stated = source.metric, source.direction, source.options.score_column
        assert direction
        if metric == UNNAMED and not stated:
            return _towards(self.measures[0], direction)
        # A source of its own, since what one study says of the direction binds no other.
        settled = source.options.model_copy(update={"metric": metric, "direction": direction})
        own, place = Source(settled, source.limits), f"The study {self.name!r}"
        offered = [
            each
            for each in self.measures
            if each.is_declared or stated or each.name == metric or not is_generic(each.name)
        ]
        main = choose_main(own, place, group_measures(offered), stated)
        return as_main(own, place, main)[0] if main else None

    def others(self, source: Source, score: Measure | None) -> Iterator[tuple[str | None, Measure]]:
        """Each with its column in the results, or None if it is not sure what it measures."""
        metric, runtime = source.metric or "", source.options.runtime_column or RUNTIME
        for each in self.measures:
            # Where the scenario mixes the studies' metrics, a score keeps its own name too.
            is_score = score and each.column == score.column and metric != UNNAMED
            if runtime in (each.name, each.column):
                yield RUNTIME, each
            elif not (is_score or counterpart(each.name, [metric, RUNTIME])):
                yield _as_further(source, each)

    def _add(
        self,
        column: str,
        name: str,
        values: list[float | None],
        direction: Direction | None = None,
        is_declared: bool = False,
    ) -> None:
        self._cells[column] = cells = np.array(values, np.float64)
        sample = cells[self._is_ok & ~np.isnan(cells)]
        self.measures.append(Measure(column, name, sample, is_declared, direction))


def main_metric(studies: Sequence[StudyNumbers], source: Source) -> tuple[str, Direction]:
    """The user's, or else the name that all studies agree on and the direction that most have."""
    options = source.options
    firsts = [study.measures[0] for study in studies]
    metric, column = options.metric, options.score_column
    if column:
        firsts = [m for study in studies for m in study.measures if column in (m.name, m.column)]
    if metric is None:
        names = {each.name for each in firsts}
        is_sure = all(usual_direction(m.name) in (None, m.direction) for m in firsts if m.direction)
        metric = min(names) if is_sure and len(set(map(identity, names))) == 1 else UNNAMED
    named = [each for study in studies for each in study.measures if each.name == metric]
    votes = Counter(each.direction for each in (named if metric != UNNAMED else []) or firsts)
    if options.direction and not options.metric and not {None, options.direction} & set(votes):
        raise InvalidInput(f"No study is to {options.direction}. Leave the option direction out.")
    common = next((direction for direction, _ in votes.most_common()), None)
    if not (direction := options.direction or usual_direction(metric) or common):
        raise InvalidInput(f"The studies do not say which way {metric!r} is best. Set direction.")
    return metric, direction


def _as_further(source: Source, measure: Measure) -> tuple[str | None, Measure]:
    if not (further := as_further(source, [measure])):
        return None, measure
    name, direction, [signed] = further
    if (known := find_metric(name)) and not in_range(signed.sign * signed.sample, known).all():
        return None, measure  # such as a `precision` of 16 bits
    direction = source.metrics.get(name, direction)
    if is_generic(name):
        signed = _towards(measure, direction)
    elif measure.direction and _towards(measure, direction).sign != signed.sign:
        return None, measure
    source.metrics[source.checked(name)] = direction
    return metric_column(name), signed


def _towards(measure: Measure, direction: Direction) -> Measure:
    """Negated, if that makes the study's best trials the best in this direction."""
    return replace(measure, sign=sign_of(direction) * sign_of(measure.direction or direction))
