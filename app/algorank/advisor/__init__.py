"""A history, a model and sessions, in this process."""

from algorank.advisor.advisor import Advisor

__all__ = ["Advisor"]
