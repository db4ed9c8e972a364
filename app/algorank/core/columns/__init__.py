"""Rankers that read a description of each column, instead of a fixed list of metafeatures."""

from typing import Any

from algorank.core.columns.case_based import CaseBased
from algorank.core.columns.relational_rules import RelationalRules
from algorank.core.method import Method

COLUMN_METHODS: tuple[type[Method[Any]], ...] = (CaseBased, RelationalRules)
