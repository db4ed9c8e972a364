"""Which algorithms a search may run, and which it runs first."""

from collections.abc import Sequence

from algorank.errors import InvalidInput
from algorank.interface.recommender import Recommender
from algorank.records import Algorithm
from algorank.runner.catalogue import is_installed, learner_class, select_algorithms
from algorank.runner.ensembles.portfolio import portfolio_of
from algorank.runner.learners.boosters import Booster
from algorank.runner.validation import Validation

# A booster grows a tree for each class in each round.
_MOST_CLASSES_TO_BOOST_FIRST, _MOST_CLASSES_TO_BOOST = 12, 100


def runnable_algorithms(recommender: Recommender, only: Sequence[str] = ()) -> list[Algorithm]:
    """Those that have a description, match one of `only`, and whose library is installed."""
    listed = [Algorithm(**dict(each)) for each in recommender.algorithms() if not each.retired]
    if not (described := [each for each in listed if each.estimator]):
        raise InvalidInput(
            f"No algorithm of {recommender.scenario.name!r} has an `estimator` description, so "
            "there is nothing to run. Add descriptions, or use a history that "
            "`algorank build-history` made."
        )
    wanted = select_algorithms(described, only) if only else described
    if not (installed := list(filter(is_installed, wanted))):
        raise InvalidInput(
            f"{wanted[0].name} needs the package {learner_class(wanted[0]).package}. "
            "Install algorank with its extra `boosters`."
        )
    return installed


def suited_algorithms(algorithms: Sequence[Algorithm], validation: Validation) -> list[Algorithm]:
    """Where none suits, all stay, so that their tests tell why."""
    too_many = len(validation.classes) > _MOST_CLASSES_TO_BOOST
    suited = [
        algorithm
        for algorithm in algorithms
        if not (too_many and _boosts(algorithm)) and _takes_weights(algorithm, validation)
    ]
    return suited or list(algorithms)


def first_tests(algorithms: Sequence[Algorithm], validation: Validation) -> list[str]:
    too_many = len(validation.classes) > _MOST_CLASSES_TO_BOOST_FIRST
    return [each.name for each in portfolio_of(algorithms) if not (too_many and _boosts(each))]


def _boosts(algorithm: Algorithm) -> bool:
    return issubclass(learner_class(algorithm) or object, Booster)


def _takes_weights(algorithm: Algorithm, validation: Validation) -> bool:
    if validation.problem.weights is None:
        return True
    try:
        validation.configuration(algorithm)
    except InvalidInput:
        return False
    return True
