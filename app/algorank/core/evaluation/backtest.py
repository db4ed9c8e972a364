"""A back-test of several methods on one history, as a report."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from algorank.core.curves.base import NO_CURVES
from algorank.core.evaluation.folds import Folds, assign_folds
from algorank.core.evaluation.holdout import Holdout
from algorank.core.evaluation.report import BacktestSettings, Estimate, MethodReport, Report
from algorank.core.evaluation.scorecard import Scorecard
from algorank.core.evaluation.summary import BASELINES, ORACLE, REFERENCE, SINGLE_BEST, Column
from algorank.core.evaluation.titles import MEASURES
from algorank.core.groups import group_codes
from algorank.core.history import History
from algorank.core.method import Progress, ignore_progress
from algorank.core.registry import resolve
from algorank.errors import InvalidInput, quote_names

MOST_WARNINGS = 10

Entry = tuple[str, Mapping[str, Any] | None]  # a method's name and its options


def evaluate(
    history: History,
    methods: Sequence[Entry],
    folds: Folds = None,
    progress: Progress = ignore_progress,
    settings: BacktestSettings | None = None,
) -> Report:
    """Back-test `methods` beside average ranking, the single best and the oracle.

    An unknown method, bad options or bad folds raise before any work. A method that this history
    cannot serve gets the reason in its row.
    """
    entries = dict(_labelled(name, options) for name, options in [*methods, (REFERENCE, None)])
    settings = settings or BacktestSettings()
    holdout = Holdout(history, assign_folds(history, folds, settings.seed), settings)
    cards: dict[str, Scorecard] = {}
    for label, (name, options) in entries.items():
        try:
            cards[label] = holdout.method(
                name, options, lambda share: progress((len(cards) + share) / len(entries))
            )
        except InvalidInput as error:
            cards[label] = Scorecard(history, settings)
            cards[label].error = str(error)
    cards |= {SINGLE_BEST: holdout.single_best(), ORACLE: holdout.oracle()}

    groups = group_codes(history)
    columns = [Column(measure, cards, groups).summarise(settings.seed) for measure in MEASURES]
    rows = [
        _row(
            label,
            entries.get(label, (label, {})),
            card,
            {measure.name: found[label] for measure, found in columns if label in found},
        )
        for label, card in cards.items()
    ]
    return Report(
        datasets=len(history.datasets),
        algorithms=len(history.algorithms),
        folds=int(holdout.assignment.max()) + 1,
        settings=settings,
        measures=[measure for measure, found in columns if found],
        rows=rows,
        notes=[*_fold_notes(holdout, folds), *_notes(holdout, cards)],
    )


def _labelled(
    name: str, options: Mapping[str, Any] | None
) -> tuple[str, tuple[str, dict[str, Any]]]:
    """Options at their defaults are dropped, so that equal entries get one row."""
    changed = resolve(name, options)[1].model_dump(mode="json", exclude_defaults=True)
    listed = ", ".join(f"{key}={value}" for key, value in changed.items())
    return f"{name}({listed})" if changed else name, (name, changed)


def _row(
    label: str, entry: tuple[str, dict[str, Any]], card: Scorecard, estimates: dict[str, Estimate]
) -> MethodReport:
    return MethodReport(
        label=label,
        method=entry[0],
        options=entry[1],
        role="baseline" if label in BASELINES else "reference" if label == REFERENCE else "method",
        error=card.error,
        warnings=list(dict.fromkeys(card.warnings))[:MOST_WARNINGS],
        fit_seconds=float(np.mean(card.fit_seconds)) if card.fit_seconds else None,
        estimates=estimates,
        loss_by_tests=card.loss_by_tests,
        loss_by_time=card.loss_by_time,
    )


def _fold_notes(holdout: Holdout, folds: Folds) -> list[str]:
    datasets, used = holdout.history.datasets, int(holdout.assignment.max()) + 1
    if isinstance(folds, int) and used < folds:
        return [f"There are only {used} datasets or groups, so each is a fold."]
    if isinstance(folds, Mapping) and (unused := set(folds) - {d.name for d in datasets}):
        return [f"The folds name datasets without results: {quote_names(sorted(unused))}."]
    return []


def _notes(holdout: Holdout, cards: Mapping[str, Scorecard]) -> list[str]:
    history, settings, notes = holdout.history, holdout.settings, []
    if not holdout.replayed.all():
        notes.append(
            f"The history is large, so sessions, and the rankings of pure strategies, are judged "
            f"on {holdout.replayed.sum()} of its {len(history.datasets)} datasets, drawn at random."
        )
    if settings.sessions and history.known.sum(1).max() > settings.max_tests:
        notes.append(
            f"Replays end after {settings.max_tests} full tests and keep the loss they had then. "
            "Raise max_tests to follow them further."
        )
    if settings.sessions and not history.has_runtimes:
        notes.append("The history has no runtimes, so there are no figures by time.")
    if not settings.curve_sizes and any(NO_CURVES in card.warnings for card in cards.values()):
        notes.append("Rankings were shown no learning curves. Set curve_sizes to show them some.")
    if absent := sorted(set(settings.curve_sizes) - set(np.unique(history.curves.at).tolist())):
        notes.append(f"No result has the sample size {quote_names(absent)}, so none was shown.")
    return notes
