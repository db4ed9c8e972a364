"""What is learned of one column. Saved models hold this, so a new field needs a default."""

from dataclasses import dataclass
from typing import Literal

from algorank.tabular.numbers import DecimalMark

Kind = Literal["numeric", "nominal", "date", "text", "id", "constant", "empty"]
USABLE_KINDS: tuple[Kind, ...] = ("numeric", "nominal", "date")  # each stays a column of its own


@dataclass(frozen=True)
class Column:
    """A column's kind and spelling. A field that is None was not learned, and checks nothing."""

    name: str
    kind: Kind

    # Numeric and date columns
    span: tuple[float, float] | None = None  # the least and greatest value
    strays: tuple[str, ...] = ()  # unreadable cells that were there at training too
    decimal: DecimalMark | None = None
    unit: str = ""  # "%" or a currency
    day_first: bool | None = None
    with_points: bool | None = None  # as in 31.12.2020
    # Where points group thousands, which pandas takes for decimals: see `thousands`.
    places: int | None = None
    lookalikes: tuple[float, ...] = ()

    # Nominal columns
    levels: tuple[str, ...] | None = None
    novelty: float = 0.0  # the share of rows whose level no other row has
    gap: str | None = None  # the level, such as `None`, that pandas hands over as missing
