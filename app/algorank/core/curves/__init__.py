"""Learning curves: scores and runtimes by sample size, and what they say of the full dataset."""

from typing import Any

from algorank.core.curves.best_on_sample import BestOnSample
from algorank.core.curves.curve_matching import CurveMatching
from algorank.core.curves.pcc import Pcc
from algorank.core.curves.successive_halving import SuccessiveHalving
from algorank.core.method import Method

CURVE_METHODS: tuple[type[Method[Any]], ...] = (BestOnSample, SuccessiveHalving, CurveMatching, Pcc)
