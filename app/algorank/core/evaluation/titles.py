"""The measures as users read them, in table order."""

from collections.abc import Sequence
from functools import partial

from algorank.core.evaluation.measures import DEPTHS, MEAN_LOSS_TESTS
from algorank.core.evaluation.report import Measure
from algorank.core.evaluation.study_replay import REGRET_AT

_ranking = partial(Measure, kind="ranking", higher_is_better=True)
_session = partial(Measure, kind="session", higher_is_better=False)
_MEAN_LOSS = _session(
    name="mean_loss",
    title="Mean loss",
    description=f"The loss after 1, 2, ... {MEAN_LOSS_TESTS} full tests, averaged.",
)
_FINAL_LOSS = _session(
    name="final_loss", title="Final loss", description="The loss once max_tests tests have ended."
)

MEASURES = (
    _ranking(
        name="spearman",
        title="Spearman",
        description="Correlation of predicted and true ranks.",
    ),
    _ranking(
        name="weighted_rank_correlation",
        title="WRC",
        description="Rank correlation in which errors near the top count most.",
    ),
    *(
        _ranking(
            name=f"loose_accuracy_{k}",
            title=f"LA@{k}",
            description=f"How often the true best is in the top {k}.",
        )
        for k in DEPTHS
    ),
    *(
        _ranking(
            name=f"ndcg_{k}",
            title=f"NDCG@{k}",
            description=f"Discounted gain of the top {k}, as a share of the ideal order's.",
        )
        for k in DEPTHS
    ),
    _ranking(
        name="ms",
        title="MS",
        description="The share of the recommended set that is within the tolerance of the best.",
    ),
    _ranking(
        name="top_loss",
        title="Top loss",
        description="The best score minus that of the first pick.",
        higher_is_better=False,
    ),
    _ranking(
        name="gap_closed",
        title="Gap closed",
        description="How much of the single best's top loss is gone: 0 is none, 1 the oracle.",
    ),
    _ranking(
        name="coverage",
        title="Coverage",
        description="How often a score lies in its predicted 80% interval.",
        higher_is_better=None,
    ),
    _MEAN_LOSS,
    _session(
        name="mil",
        title="MIL",
        description="Mean interval loss: the loss at log-spaced times, averaged.",
    ),
    _session(
        name="share",
        title="Share %",
        description="The part of all tests' time spent until the loss is within the tolerance; "
        "a geometric mean.",
    ),
)

STUDY_MEASURES = (
    _session(
        name="mean_regret",
        title="Mean regret",
        description="The regret after each trial, averaged. It is 0 at the study's own best score "
        "and 100 at its lower quartile.",
    ),
    _session(
        name="trials_to_match",
        title="Trials to match",
        description="Until the study's own best is within the tolerance, or twice the study's "
        "trials if it never is; a geometric mean.",
    ),
    _session(
        name="matched",
        title="Matched",
        description="The share of studies whose best was matched in as many trials as they had.",
        higher_is_better=True,
    ),
    *(
        _session(
            name=f"regret_{at}",
            title=f"Regret@{at}",
            description=f"The regret after trial {at}, on the studies that had as many.",
        )
        for at in REGRET_AT
    ),
    _MEAN_LOSS,
)


def within_budget(measures: Sequence[Measure], max_tests: int) -> Sequence[Measure]:
    """Short sessions are judged by what they end with too. Long ones all end near the best."""
    return [*measures, _FINAL_LOSS] if max_tests < MEAN_LOSS_TESTS else measures
