"""Decides which column plays which role, and stops where it could be more than one."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from algorank.errors import InvalidInput, quote_names
from algorank.formats.readers.headers import has_role, key, suits, without_prefix
from algorank.formats.source import Source
from algorank.formats.tables.table import Table

_ROLES_WITH_OPTIONS = (
    "dataset",
    "group",
    "time",
    "score",
    "runtime",
    "status",
    "repetition",
    "fold",
)


@dataclass
class Roles:
    """Hands out a table's columns, each once, and records what each is taken for."""

    table: Table
    source: Source
    taken: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        # A column that an option names is not free for a role that merely suits its name.
        options = self.source.options
        stated = [getattr(options, f"{role}_column") for role in _ROLES_WITH_OPTIONS]
        names = {key(name) for name in [*stated, *(options.algorithm_columns or ())] if name}
        self.taken |= {column for column in self.table.named if key(column) in names}

    @property
    def free(self) -> list[str]:
        return [column for column in self.table.named if column not in self.taken]

    def called(self, name: str) -> str | None:
        """The column of that name, in any letter case."""
        if name in self.table.columns:
            return name
        return next((column for column in self.table.named if key(column) == key(name)), None)

    def require(self, name: str, option: str | None = None) -> str:
        column = self.called(name)
        if column is None:
            remedy = f"Set {option} to one of" if option else "Check format: its columns are"
            choices = quote_names(self.table.named, most=30)
            raise InvalidInput(f"{self.table.name} has no column {name!r}. {remedy} {choices}.")
        return column

    def take(self, role: str, column: str) -> str:
        if column in self.table.repeated:
            raise InvalidInput(f"{self.table.name} has two columns {column!r}. Rename one of them.")
        self.taken.add(column)
        self.source.understood[role] = column
        return column

    def stated(self, role: str) -> str | None:
        option = f"{role}_column"
        name = getattr(self.source.options, option, None)
        return self.take(role, self.require(name, option)) if name else None

    def find(self, role: str, default: str | None = None) -> str | None:
        """The column that an option names, or else `default`, or else the one that suits."""
        if column := self.stated(role):
            return column
        if default is not None:
            column = self.called(default)
            return column and self.take(role, column)
        suited = [column for column in self.free if suits(column, role)]
        suited = [c for c in suited if key(without_prefix(c)) == key(role)] or suited
        if len(suited) > 1:
            raise self.unclear(role, suited)
        return self.take(role, suited[0]) if suited else None

    def dataset(self, default: str | None = None) -> str | None:
        """None if the option `dataset` names the whole file's."""
        options = self.source.options
        if options.dataset and options.dataset_column:
            raise InvalidInput("Set dataset or dataset_column, not both.")
        if options.dataset is None:
            if column := self.find("dataset", default):
                return column
            raise self.unclear("dataset", self.free)
        named = [c for c in self.free if key(c) == key(default or "dataset")]
        if named and self.table.head[named[0]].nunique() > 1:
            raise InvalidInput(
                f"{self.table.name} has several datasets in the column {named[0]!r}, which the "
                "option dataset would merge. Leave the option out."
            )
        self.taken.update(named)
        self.source.understood["dataset"] = f"{options.dataset!r} for every row"
        return None

    def stated_algorithm(self) -> list[str]:
        names = self.source.options.algorithm_columns or ()
        columns = [self.take("algorithm", self.require(n, "algorithm_columns")) for n in names]
        if columns:
            self.source.understood["algorithm"] = ", ".join(columns)
        return columns

    def algorithm(self) -> list[str]:
        if columns := self.stated_algorithm():
            return columns
        if column := self.find("algorithm"):
            return [column]
        raise self.unclear("algorithm", self.free)

    def unclear(self, role: str, choices: Sequence[str]) -> InvalidInput:
        remedy = {
            "dataset": "Set dataset_column to one of {}, or dataset to one name for the whole file",
            "algorithm": "Set algorithm_columns to one or more of {}, or format to wide if each "
            "algorithm has a column",
        }.get(role, f"Set {role}_column to one of {{}}")
        if role == "dataset" and has_role(self.table, "algorithm"):
            remedy += ", or format to wide if each dataset has a column"
        if role not in (*_ROLES_WITH_OPTIONS, "algorithm"):
            remedy = "Keep only one of {}"
        listed = quote_names(choices or self.table.named, most=30)
        return InvalidInput(
            f"{self.table.name}: it is not clear which column is the {role}. "
            f"{remedy.replace('{}', listed)}."
        )

    def report_rest(self) -> None:
        if self.free:
            self.source.understood["ignored"] = quote_names(self.free)
