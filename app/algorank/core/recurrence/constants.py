"""Every constant of leaning on a group's past. docs/benchmarks/groups.md says how they arose."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Constants:
    # The dynamics that are weighed. Each combination is as likely as the next beforehand.
    shares: tuple[float, ...] = (0.2, 0.4, 0.6, 0.75, 0.87, 0.94, 0.97, 0.99)
    persistences: tuple[float, ...] = (1.0, 0.97, 0.9, 0.75)
    hazards: tuple[float, ...] = (0.002, 0.06, 0.18, 0.35)
    # Beside these stand those under which groups mean nothing, or next to it.
    meaningless: tuple[tuple[float, float, float], ...] = (
        (0, 1, 0.5),
        (0.6, 1, 0.9),
        (0.94, 1, 0.9),
        (0.6, 1, 0.7),
        (0.8, 1, 0.7),
        (0.94, 1, 0.7),
    )
    doubt: float = 0.5  # the chance of that beforehand
    most_doubt: float = 0.5  # beyond which groups are ignored
    assumed: tuple[float, float, float] = (0.95, 0.99, 0.02)  # until a group has recurred

    # The filter
    freedom: float = 4  # of Student's t: groups differ in how widely their scores spread
    dimensions: float = 10  # a dataset's scores count as at most so many independent ones
    filled_noise: float = 3.0  # the variance of a score that was filled in, beside 1 for all

    # The particles
    particles: int = 250  # a short history is repeated until there are so many
    particle_cells: int = 250_000  # or as many as make so many scores
    white: float = 0.6  # the share of an error's variance that is drawn afresh
    first_white: float = 0.95  # the same for a group's first dataset, which had no forecast
    least_signal: float = 0.2  # that any principal component is granted, relative to the noise
    most_denoised: int = 500  # columns

    # What the dynamics are learned from, which keeps that quick
    most_groups: int = 50
    most_datasets: int = 400
    most_columns: int = 48

    # Recognition
    mistaken: float = 0.05  # the share of new groups that may be taken for a known one
    recognised: float = 0.5  # the share of known groups' datasets that must then be recognised
    resembling: float = 0.02  # the share of all datasets that are near enough to be of one's group
    compared_datasets: int = 200


CONSTANTS = Constants()
