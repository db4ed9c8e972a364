"""The base of every method, and the two protocols of which a method follows one or both."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Protocol, TypeVar, runtime_checkable

import pydantic

from algorank.core.arrays import Floats, Ints
from algorank.core.history import History
from algorank.core.query import Pick, Query, Search

# What a fit learned: dicts and lists of arrays and JSON values, never other objects.
State = dict[str, Any]
# Takes the finished share of the work, from 0 to 1.
Progress = Callable[[float], None]


def ignore_progress(_: float) -> None:
    pass


class Options(pydantic.BaseModel):
    """Typed options. Every field has a default, a description and bounds."""

    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


OptionsT = TypeVar("OptionsT", bound=Options)


class Method(Generic[OptionsT]):
    """A way to learn from history. The first paragraph of the docstring is shown to users.

    `learn` does the slow work and returns plain data. An instance is always built from that data,
    so a stored model and a fresh one are the same thing. Instances are shared between threads.
    """

    name: ClassVar[str]
    options_type: type[OptionsT]
    state_version: ClassVar[int] = 1  # raise it when `learn` changes its layout: old models refit
    reads_metafeatures: bool = False
    estimates_gain: ClassVar[bool] = False  # its proposals have an `expected_gain`
    weighs_chances: ClassVar[bool] = False  # reads `Search.chances`; others get the likely tests
    needs_results: ClassVar[bool] = True

    def __init__(self, history: History, options: OptionsT, state: State) -> None:
        self.history = history
        self.options = options
        self.state = state

    @classmethod
    def learn(cls, history: History, options: OptionsT, progress: Progress) -> State:
        """Raises `MissingData` or `LimitExceeded` before any slow work."""
        return {}

    def warnings(self) -> list[str]:
        """What every answer of this model should say about its limits."""
        return []

    def describe(self) -> str | None:
        """The fitted model as text, where it is readable: its tree, rules or portfolio."""
        return None

    def runtimes(self, query: Query, dataset_weights: Floats | None) -> Floats | None:
        """The seconds that its sessions expect of each test at first, so that a ranking agrees."""
        return None

    def held_out_weights(self, rows: Ints) -> Floats | None:
        """The `dataset_weights` that these past datasets would get if the fit had not seen them.

        They calibrate the intervals. Without them, each dataset's nearest ones do.
        """
        return None


@dataclass(frozen=True, eq=False)
class PartialOrder:
    edges: Sequence[tuple[int, int]]  # (better, worse)
    top: Sequence[int]


@dataclass(frozen=True, eq=False)
class Prediction:
    """A ranker's answer. Arrays have one entry per algorithm, and higher is better."""

    merit: Floats  # only its order matters; never NaN
    expected: Floats | None = None  # the score on the new dataset
    low: Floats | None = None  # with `high`, an 80% interval for that score
    high: Floats | None = None
    chance_best: Floats | None = None
    chance_failure: Floats | None = None  # the scores are those of a test that succeeds
    chance_allowed: Floats | None = None  # of meeting the goal's constraints
    runtime: Floats | None = None  # seconds
    dataset_weights: Floats | None = None  # per past dataset: its say in this answer; sums to 1
    order: PartialOrder | None = None
    reasons: Sequence[str] = ()  # the rules that fired, or the path through a tree
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class Proposal:
    """A strategy's answer. Gains and losses are in score units."""

    pick: Pick | None  # None if nothing is worth starting, at least until pending tests end
    expected_gain: float | None = None
    expected_runtime: float | None = None
    expected_loss: float | None = None  # of the best so far, if the client stopped now
    chance_allowed: float | None = None  # of the pick's meeting the goal's constraints


@runtime_checkable
class Ranker(Protocol):
    def predict(self, query: Query) -> Prediction: ...


@runtime_checkable
class Strategy(Protocol):
    def propose(self, search: Search) -> Proposal:
        """A pure function of `search`. Never repeats a finished or pending pick."""
        ...
