"""Every constant of the search in a space."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Hypothesis:
    """The new dataset's score is `study` times a past study's, plus deviations from it."""

    chance: float  # before any result
    study: float
    shared: float  # the variance of deviations as past studies had them, relative to theirs
    own: float  # that of any smooth deviation, relative to the variance of a study's scores


@dataclass(frozen=True)
class Constants:
    rank_share: float = 0.5
    length: float = 0.4
    noise: float = 0.01
    length_spread: float = 1.0
    session_length_spread: float = 0.6
    noise_spread: float = 1.5
    history_steps: int = 30
    session_steps: int = 12
    refit_every: int = 4
    kernel_studies: int = 32
    study_points: int = 100
    session_points: int = 120
    landmarks: int = 256
    components: int = 16
    passes: int = 2
    deviation: float = 0.5
    hypotheses: tuple[Hypothesis, ...] = (
        Hypothesis(0.6, 1.0, 0.5, 0.1),
        Hypothesis(0.3, 0.7, 0.5, 0.4),
        Hypothesis(0.1, 0.0, 0.0, 1.0),
    )
    tempering: float = 1.0
    guesses: int = 48
    initial: int = 6
    leaders: int = 128
    random: int = 128
    neighbours: int = 128
    rounds: tuple[float, ...] = (0.15, 0.07)
    thresholds: int = 8
    explore_every: int = 0
    explore_from: int = 8


CONSTANTS = Constants()
