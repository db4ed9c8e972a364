"""Methods that choose the next test from the results so far."""

from typing import Any

from algorank.core.method import Method
from algorank.core.strategies.active_testing import ActiveTesting
from algorank.core.strategies.portfolio import Portfolio

STRATEGIES: tuple[type[Method[Any]], ...] = (
    ActiveTesting,
    Portfolio,
)
