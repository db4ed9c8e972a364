"""From a table to the numbers that describe it."""

from algorank.metafeatures.extraction import Extraction, extract
from algorank.metafeatures.problem import Problem, define_problem

__all__ = ["Extraction", "Problem", "define_problem", "extract"]
