"""From what the particles foresee to the gains and losses that sessions really meet."""

from typing import NamedTuple, TypeVar

from algorank.core.arrays import Floats

Units = TypeVar("Units", float, Floats)


class PowerLaw(NamedTuple):
    """Joins an estimate from the conditioned particles with one from the past datasets as they are.

    Each has a fault. The first overrates the test that is chosen (the winner's curse), and sees too
    little where few particles pass the incumbent. The second is blind to the scores' values. The
    factor and the powers are those of a Poisson regression of what replayed sessions went on to
    gain. All is in units.
    """

    factor: float
    conditioned: float
    portfolio: float
    score_range: float
    tests: float
    floors: tuple[float, float]  # added to the two estimates, so that neither rules a gain out

    def __call__(self, conditioned: Units, portfolio: Units, score_range: float, t: int) -> Units:
        factor = self.factor * score_range**self.score_range * t**self.tests
        first, second = conditioned + self.floors[0], portfolio + self.floors[1]
        return factor * first**self.conditioned * second**self.portfolio
