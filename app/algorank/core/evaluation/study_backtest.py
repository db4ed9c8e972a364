"""A back-test of a history of studies: a search on each held-out one, beside what it found."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import itemgetter

import numpy as np
import pandas as pd

from algorank.core.arrays import Floats
from algorank.core.evaluation.design import Design
from algorank.core.evaluation.entries import Entry
from algorank.core.evaluation.folds import Folds, splits
from algorank.core.evaluation.near_copies import Likeness
from algorank.core.evaluation.past_study import FEWEST_SCORES, studies_of
from algorank.core.evaluation.report import BacktestSettings, LossCurve, MethodReport, Report
from algorank.core.evaluation.study_replay import Objective, StudyTrace, replay_study, trials_of
from algorank.core.evaluation.summary import summarise
from algorank.core.evaluation.titles import STUDY_MEASURES, within_budget
from algorank.core.goal import Goal
from algorank.core.history import Results
from algorank.core.method import Progress, ignore_progress
from algorank.core.spaces.cube import Cube, Parameters
from algorank.core.spaces.model import Observation, SpaceModel
from algorank.core.spaces.space import parse_space
from algorank.errors import InvalidInput, MissingData

STUDY, RANDOM = "study", "random"  # the references, with and without the trials' order
REPLAYED_TRIALS = 3000  # for each method, which bounds the time
FEWEST_REPLAYS, MOST_REPLAYS = 20, 100

LEAST_ACCURACY = 0.2  # of the stand-ins; chance alone gives as much on 25 trials
ASSUMPTION = (
    "A proposed point was never run, so it is taken to do as the held-out study's nearest trial "
    "did. No search can beat a study's best here, and one that would find better regions gets no "
    "credit for them: real gains tend to be larger, and random search tends to be worse."
)


@dataclass
class _Card:
    """A row of the report, before any averaging."""

    traces: dict[int, StudyTrace] = field(default_factory=dict)  # by the study's place
    fit_seconds: list[float] = field(default_factory=list)
    proposals: int = 0
    without_stand_in: int = 0
    error: str | None = None


class StudyHoldout:
    """Judges methods on the same folds and the same replayed studies.

    Its time is bounded: about `REPLAYED_TRIALS` trials for each method, and one fit for each fold
    that holds a replayed study.
    """

    def __init__(
        self, results: Results, goal: Goal, folds: Folds, settings: BacktestSettings
    ) -> None:
        self._results, self._goal, self.settings = results, goal, settings
        self._space = parse_space(results.space or {})
        self.studies = studies_of(results, Cube(self._space), goal)
        self.datasets = tuple(study.dataset for study in self.studies)
        self.design = Design.of(self, folds, settings.seed, self._likeness)
        held_out = np.flatnonzero(self.design.held_out).tolist()
        self.judged = [at for at in held_out if self.studies[at].can_be_judged]
        if not self.judged:
            raise MissingData(
                f"A back-test needs a held-out study with {FEWEST_SCORES} or more scores of "
                f"{goal.metric} that are not all the same. Add results."
            )
        drawn = np.random.default_rng(settings.seed).permutation(self.judged)
        trials = np.cumsum([trials_of(self.studies[at], settings) for at in drawn])
        count = np.clip((trials <= REPLAYED_TRIALS).sum(), FEWEST_REPLAYS, MOST_REPLAYS)
        self.replayed: list[int] = sorted(drawn[:count].tolist())

    def models(self, method: str) -> Iterator[tuple[SpaceModel, list[int]]]:
        """Each fitted for one fold, and the replayed studies of that fold."""
        results = self._results
        for rows, held_out in splits(self.design.assignment, self.design.forward):
            if replayed := np.intersect1d(held_out, self.replayed).tolist():
                names = {self.datasets[row].name for row in rows}
                seen = np.array([d.name in names for d in results.datasets])[
                    results.columns.dataset
                ]
                training = replace(results, columns=results.columns.map(itemgetter(seen)))
                yield SpaceModel.fit(training, self._space, self._goal, method), replayed

    def trace(self, model: SpaceModel, at: int, objective: Objective) -> StudyTrace:
        study, seed = self.studies[at], self.settings.seed * len(self.studies) + at
        scores = replay_study(model, study, objective, self.settings, seed)
        return StudyTrace(study, scores, self.settings)

    def own_traces(self) -> dict[int, StudyTrace]:
        studies = ((at, self.studies[at]) for at in self.replayed)
        return {at: StudyTrace(s, s.own_scores, self.settings) for at, s in studies if s.is_ordered}

    def _likeness(self) -> Likeness:
        """Studies share few points, so they are compared by the functions fitted to them."""
        model = SpaceModel.fit(self._results, self._space, self._goal)
        names = [each.name for each in self.datasets]
        scores = pd.DataFrame(model.profiles(), model.studies).reindex(names)
        described = pd.DataFrame(
            [dict(each.metafeatures) for each in self.datasets], names, dtype=float
        )
        return Likeness(scores.to_numpy(float), described.to_numpy(float))


def evaluate_studies(
    results: Results,
    goal: Goal,
    methods: Sequence[Entry],
    folds: Folds = None,
    progress: Progress = ignore_progress,
    settings: BacktestSettings | None = None,
) -> Report:
    settings = settings or BacktestSettings()
    if not settings.sessions:
        raise InvalidInput("settings.sessions: a back-test of studies is one of sessions.")
    holdout = StudyHoldout(results, goal, folds, settings)
    own = holdout.own_traces()
    reference = STUDY if own else RANDOM
    names = list(dict.fromkeys([*(name for name, _ in methods), *([] if own else [RANDOM])]))

    steps = iter(np.linspace(0, 1, 1 + (1 + len(names)) * len(holdout.replayed))[1:].tolist())
    accuracies = []
    for at in holdout.replayed:
        accuracies.append(holdout.studies[at].stand_in.accuracy())
        progress(next(steps))
    cards = {name: _judge(holdout, name, lambda: progress(next(steps))) for name in names}
    if own:
        cards[STUDY] = _Card(own)

    values = {label: _values(card, len(holdout.studies)) for label, card in cards.items()}
    wanted, design = within_budget(STUDY_MEASURES, settings.max_tests), holdout.design
    measures, estimates = summarise(wanted, values, design, reference, settings.seed)
    longest = max(trials_of(holdout.studies[at], settings) for at in holdout.replayed)
    rows = [
        MethodReport(
            label=label,
            method=label,
            role="reference" if label == reference else "method",
            error=card.error,
            warnings=_warnings(card),
            fit_seconds=float(np.mean(card.fit_seconds)) if card.fit_seconds else None,
            estimates=estimates[label],
            loss_by_tests=_curve([trace.losses(longest) for trace in card.traces.values()]),
            regret_by_trials=_curve([trace.regrets(longest) for trace in card.traces.values()]),
        )
        for label, card in cards.items()
    ]
    accuracy = float(np.median(np.nan_to_num(accuracies)))
    tolerances = [holdout.studies[at].usual_tolerance for at in holdout.replayed]
    return Report(
        kind="studies",
        metric=goal.metric,
        **design.report_fields(),
        algorithms=len(results.algorithms),
        settings=settings.resolved(float(np.median(tolerances))),
        measures=measures,
        rows=rows,
        stand_in_accuracy=accuracy,
        notes=[*design.notes, *_notes(holdout, own, accuracy)],
    )


def _judge(holdout: StudyHoldout, method: str, advance: Callable[[], None]) -> _Card:
    card, began = _Card(), time.perf_counter()

    def measure(parameters: Parameters) -> Observation:
        card.proposals += 1
        card.without_stand_in += holdout.studies[at].stand_in.trial_for(parameters) is None
        return holdout.studies[at].measure(parameters)

    try:
        for model, held_out in holdout.models(method):
            card.fit_seconds.append(time.perf_counter() - began)
            for at in held_out:
                card.traces[at] = holdout.trace(model, at, measure)
                advance()
            began = time.perf_counter()
    except InvalidInput as error:
        return _Card(error=str(error))
    return card


def _values(card: _Card, studies: int) -> Mapping[str, Floats]:
    values: dict[str, Floats] = defaultdict(lambda: np.full(studies, np.nan))
    for at, trace in card.traces.items():
        for name, value in trace.measures().items():
            values[name][at] = value
    return values


def _curve(rows: list[Floats]) -> LossCurve | None:
    if not rows:
        return None
    return LossCurve(x=list(range(1, len(rows[0]) + 1)), loss=np.mean(rows, 0).tolist())


def _warnings(card: _Card) -> list[str]:
    if not card.without_stand_in:
        return []
    return [
        f"{card.without_stand_in:,} of its {card.proposals:,} points had a choice that the "
        "held-out study never made. They were given a poor score."
    ]


def _notes(holdout: StudyHoldout, own: Mapping[int, StudyTrace], accuracy: float) -> list[str]:
    studies, replayed, most = holdout.studies, holdout.replayed, holdout.settings.max_tests
    notes = [
        ASSUMPTION,
        f"Under cross-validation, trials and their stand-ins have a rank correlation of "
        f"{accuracy:.2f} in the median study. The lower that is, the more a real gain is hidden.",
    ]
    if accuracy < LEAST_ACCURACY:
        notes.append(
            "That is too low to tell searches apart, so read nothing into their order here. The "
            "studies have too few trials for their parameters, or their scores are mostly noise."
        )
    if unjudged := holdout.design.held_out.sum() - len(holdout.judged):
        notes.append(
            f"{unjudged:,} studies have fewer than {FEWEST_SCORES} scores, or only equal ones. "
            "They served as history, and were not replayed."
        )
    if len(replayed) < len(holdout.judged):
        notes.append(
            f"The history is large, so {len(replayed)} of its {len(studies):,} studies were "
            "replayed, drawn at random."
        )
    if unordered := len(replayed) - len(own):
        effect = "the row study leaves them out" if own else "the reference is random search"
        notes.append(
            f"The order of the trials is unknown in {unordered} of the {len(replayed)} replayed "
            f"studies, so {effect}. Give each trial its number as its repetition."
        )
    if any(len(studies[at].runs) > most for at in replayed):
        notes.append(f"Replays end after {most} trials. Raise max_tests to follow them further.")
    return notes
