"""What the rankers that fit many classifiers share: their options and their limits."""

from pydantic import Field

from algorank.core.history import History
from algorank.core.learners.classifiers import Learner
from algorank.core.rankers.base import FeatureOptions, Seed, TreeCount
from algorank.core.rankers.limits import MOST_DUELS, check_forests, check_limit

MOST_FORESTS = 5_000


class ClassifierOptions(FeatureOptions):
    learner: Learner = Field(
        "forest", description="The classifier: extremely randomised trees, or logistic regression."
    )
    trees: TreeCount = 30
    seed: Seed = 0


def check_classifiers(
    method: str, history: History, count: int, options: ClassifierOptions, remedy: str
) -> None:
    check_limit(method, "classifiers × datasets", count * len(history.datasets), MOST_DUELS, remedy)
    if options.learner == "forest":
        remedy = f"{remedy} The learner logistic takes more."
        check_limit(method, "forests", count, MOST_FORESTS, remedy)
        check_forests(method, history, count, options.trees, remedy)
