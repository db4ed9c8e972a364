"""What all rankers that read metafeatures share: meta-rules, and an answer without metafeatures."""

from dataclasses import replace
from functools import cached_property
from typing import Annotated, ClassVar, TypeVar

import numpy as np
from pydantic import Field

from algorank.core.arrays import Floats
from algorank.core.features import Features
from algorank.core.history import History
from algorank.core.method import Method, Options, Prediction, Progress, State
from algorank.core.query import Query
from algorank.core.rankers.average_rank import NO_METAFEATURES, TIE_BREAK, average_merit
from algorank.core.rankers.meta_rules import (
    MetaRules,
    Variant,
    check_rule_limits,
    learn_rule_lists,
)
from algorank.core.rankers.pairs import Pivots
from algorank.errors import MissingData

Seed = Annotated[int, Field(ge=0, lt=2**32, description="Seeds the random choices of the fit.")]
Neighbours = Annotated[
    int, Field(ge=1, le=100_000, description="How many of the nearest datasets count.")
]
TreeCount = Annotated[int, Field(ge=1, le=2000, description="The trees of each forest.")]


class FeatureOptions(Options):
    meta_rules: Variant = Field(
        "none",
        description="Learn RIPPER rules for pairs of algorithms and add them as metafeatures: "
        "one for each rule, or one for each pair's verdict.",
    )
    pivots: Pivots = None


FeatureOptionsT = TypeVar("FeatureOptionsT", bound=FeatureOptions)


class FeatureRanker(Method[FeatureOptionsT]):
    """Subclasses write `rank`, and as needed `check`, `fit` and `describe_fit`.

    They read metafeatures from the `features` and `vector` that they are given, never from the
    history or the query: those two include the meta-rules.
    """

    reads_metafeatures = True
    # If False, a history may have no metafeatures, and `rank` may get a vector that is all NaN.
    needs_metafeatures: ClassVar[bool] = True

    @classmethod
    def check(cls, history: History, options: FeatureOptionsT) -> None:
        """Raise `MissingData` or `LimitExceeded`. Runs before the meta-rules are learned."""

    @classmethod
    def fit(
        cls, history: History, features: Features, options: FeatureOptionsT, progress: Progress
    ) -> State:
        return {}

    def rank(self, vector: Floats, query: Query) -> Prediction:
        raise NotImplementedError

    def describe_fit(self) -> str | None:
        return None

    @classmethod
    def learn(cls, history: History, options: FeatureOptionsT, progress: Progress) -> State:
        with_rules = options.meta_rules != "none"
        cls.check(history, options)
        if (cls.needs_metafeatures or with_rules) and not history.metafeature_names:
            raise MissingData(
                f"{cls.name if cls.needs_metafeatures else 'meta_rules'} needs metafeatures, and "
                "no dataset with results has any. Add the datasets' metafeatures."
            )
        lists, done = [], 0.0
        if with_rules:
            check_rule_limits(history, options.pivots)
            done = 0.5
            lists = learn_rule_lists(history, options.pivots, lambda share: progress(done * share))
        features = MetaRules(history, options.meta_rules, lists).features()
        state = cls.fit(history, features, options, lambda s: progress(done + (1 - done) * s))
        return state | {"meta_rules": lists, "average_merit": average_merit(history)}

    @cached_property
    def rules(self) -> MetaRules:
        return MetaRules(self.history, self.options.meta_rules, self.state["meta_rules"])

    @cached_property
    def features(self) -> Features:
        return self.rules.features()

    def predict(self, query: Query) -> Prediction:
        vector = query.vector(self.history)
        if not np.isnan(vector).all():
            prediction = self.rank(self.rules.extend(vector), query)
            fired = self.rules.reasons(vector, prediction.merit)
            return replace(prediction, reasons=[*prediction.reasons, *fired])
        if self.needs_metafeatures:
            return Prediction(self.state["average_merit"], warnings=[NO_METAFEATURES])
        return self.rank(np.full(len(self.features.names), np.nan), query)

    def break_ties(self, merit: Floats) -> Floats:
        """For merits near 1 in size that often tie: the better average rank goes first."""
        return np.round(merit, 10) + TIE_BREAK * self.state["average_merit"]

    def describe(self) -> str | None:
        rules = None if self.options.meta_rules == "none" else self.rules.describe()
        return "\n\n".join(filter(None, [self.describe_fit(), rules])) or None
