"""A back-test of several methods on one history, as a report."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from algorank.core.curves.base import NO_CURVES
from algorank.core.evaluation.design import Design
from algorank.core.evaluation.entries import Entry, checked_entries, replays_studies
from algorank.core.evaluation.folds import Folds
from algorank.core.evaluation.holdout import Holdout
from algorank.core.evaluation.measures import MEAN_LOSS_TESTS
from algorank.core.evaluation.near_copies import Likeness
from algorank.core.evaluation.report import BacktestSettings, Estimate, MethodReport, Report
from algorank.core.evaluation.scorecard import Scorecard
from algorank.core.evaluation.study_backtest import evaluate_studies
from algorank.core.evaluation.summary import BASELINES, ORACLE, SINGLE_BEST, summarise
from algorank.core.evaluation.titles import MEASURES, within_budget
from algorank.core.goal import Goal
from algorank.core.history import History, Results
from algorank.core.method import Progress, ignore_progress
from algorank.core.registry import resolve
from algorank.errors import InvalidInput, quote_names

MOST_WARNINGS = 10
REFERENCE = "average_rank"


def evaluate_results(
    results: Results,
    metric: str | None,
    methods: Sequence[Entry],
    folds: Folds = None,
    progress: Progress = ignore_progress,
    settings: BacktestSettings | None = None,
) -> Report:
    """The back-test that suits the history: of its studies if it has a space, or of its matrix."""
    metric, has_space = metric or results.metric, results.space is not None
    methods = checked_entries(methods, has_space, folds == "forward")
    if replays_studies(methods, has_space):
        goal = Goal(metric=metric, direction=results.directions[metric])
        return evaluate_studies(results, goal, methods, folds, progress, settings)
    return evaluate(results.matrix(metric), methods, folds, progress, settings)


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
    design = Design.of(
        history, folds, settings.seed, lambda: Likeness(history.scores, history.metafeatures)
    )
    holdout = Holdout(history, design.assignment, settings, design.forward)
    cards: dict[str, Scorecard] = {}
    for label, (name, options) in entries.items():
        try:
            cards[label] = holdout.method(
                name, options, lambda share: progress((len(cards) + share) / len(entries))
            )
        except InvalidInput as error:
            cards[label] = Scorecard(history, holdout.settings)
            cards[label].error = str(error)
    cards |= {SINGLE_BEST: holdout.single_best(), ORACLE: holdout.oracle()}

    values = {label: card.values for label, card in cards.items()}
    wanted = within_budget(MEASURES, settings.max_tests)
    measures, estimates = summarise(wanted, values, design, REFERENCE, settings.seed)
    rows = [
        _row(label, entries.get(label, (label, {})), card, estimates[label])
        for label, card in cards.items()
    ]
    return Report(
        metric=history.metric,
        **design.report_fields(),
        algorithms=len(history.algorithms),
        settings=holdout.settings,
        measures=measures,
        rows=rows,
        notes=[*design.notes, *_notes(holdout, design.held_out.sum(), cards)],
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


def _notes(holdout: Holdout, held_out: int, cards: Mapping[str, Scorecard]) -> list[str]:
    history, settings, notes = holdout.history, holdout.settings, []
    if holdout.replayed.sum() < held_out:
        notes.append(
            f"The history is large, so sessions, and the rankings of pure strategies, are judged "
            f"on {holdout.replayed.sum()} of its {held_out} datasets, drawn at random."
        )
    if settings.sessions and history.known.sum(1).max() > settings.max_tests >= MEAN_LOSS_TESTS:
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
