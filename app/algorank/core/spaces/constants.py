"""Every constant of the search in a space. docs/benchmarks/spaces.md says how they were chosen."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Hypothesis:
    """The new dataset's score is `study` times a past study's, plus deviations from that."""

    chance: float  # before any result
    study: float
    shared: float  # the variance of deviations like the past studies' own, relative to theirs
    own: float  # that of any smooth deviation, relative to the variance of a study's scores


@dataclass(frozen=True)
class Constants:
    # Scores
    rank_share: float = 0.5  # of Gaussian ranks in a standard score

    # The kernel. Its prior is log-normal, and these are the medians and the spreads of the logs.
    length: float = 0.35  # times the root of the number of active parameters
    parent_length: float = 0.7  # for a parameter that others depend on
    noise: float = 0.01
    length_spread: float = 1.0
    session_length_spread: float = 0.6  # around what the past studies gave
    noise_spread: float = 1.5
    history_steps: int = 30  # of the optimiser
    session_steps: int = 12
    refit_every: int = 4  # results; in a long session, more

    # Past studies
    kernel_studies: int = 32  # that the kernel is fitted on
    study_trials: int = 100  # that count of each
    landmarks: int = 256
    components: int = 16  # of the covariance between studies
    deviations: tuple[float, ...] = (0.5, 0.25)  # the kernel's share in each pass of the fit

    # A group's past
    telling_trials: int = 10  # a shorter study says little of its group
    own_leaders: int = 4  # the latest studies of the group, whose best points are always candidates
    kept_groups: int = 16  # whose priors are remembered

    # The belief
    hypotheses: tuple[Hypothesis, ...] = (
        Hypothesis(chance=0.6, study=1.0, shared=0.5, own=0.1),
        Hypothesis(chance=0.3, study=0.7, shared=0.5, own=0.4),
        Hypothesis(chance=0.1, study=0.0, shared=0.0, own=1.0),
    )
    novelty: float = 2.0  # after s studies, a new one is unlike them with chance n / (s + n)
    least_novelty: float = 0.1  # the weight that this keeps, however well the studies predict
    guesses: int = 24  # that are kept, and four times as many while results cannot tell them apart
    session_trials: int = 120  # that count

    # The acquisition
    initial: int = 6  # trials that are spread out, without past studies
    tie_margin: float = 0.3  # in standard scores, for each result that ties with the best
    most_margin: float = 1.5
    patience: int = 6  # trials without a new best, after which some look elsewhere
    tie_trials: int = 2  # a tie with the best counts as so many more of them
    explore_every: int = 3
    explore_margin: float = 0.5
    polish_after: int = 50  # trials, after which some stay next to the best
    candidates: int = 128  # each of random points, past leaders and neighbours
    steps: tuple[float, ...] = (0.15, 0.07)  # to the neighbours, in each round of refining
    trade_offs: int = 24  # limits on the further objectives that a gain is averaged over
    reach: float = 2.5  # standard deviations: the expected maximum of a hundred normal draws


CONSTANTS = Constants()
