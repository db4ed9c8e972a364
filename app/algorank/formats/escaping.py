"""Names in text files: tidied when they are read, unless an apostrophe protects them.

A spreadsheet takes a cell that begins with an apostrophe for text. The export therefore puts one
before every name that would be taken for a formula, or that reading would change.
"""

import re
import unicodedata

_FORMULA_STARTS = ("=", "+", "-", "@")
_INERT = re.compile(r"[-+=@]+|[-+]?\d*[.,]?\d+([eE][-+]?\d+)?%?")  # bare signs, and numbers
# What people and spreadsheets put into the first cell of a row below the data.
FOOTER = re.compile(r"(?i)(?:(?:grand )?totals?|sum|mean|average|avg):?|```")


def escape(name: str) -> str:
    return f"'{name}" if _needs_protection(name) else name


def disarm(label: str) -> str:
    """As `escape`, for a file that programs read too: only what could run as a formula changes."""
    is_formula = label.lstrip().startswith(_FORMULA_STARTS) and not _INERT.fullmatch(label)
    return f"'{label}" if is_formula else label


def unescape(cell: str) -> str:
    if cell.startswith("'") and _needs_protection(cell[1:]):
        return cell[1:]
    return _tidy(cell)


def _tidy(cell: str) -> str:
    """Undo what nobody means: padding, no-break spaces, and macOS's separate accents."""
    return unicodedata.normalize("NFC", cell.replace("\xa0", " ").rstrip("\0").strip())


def _needs_protection(name: str) -> bool:
    bare = name.lstrip("'")
    return bare.startswith(_FORMULA_STARTS) or _tidy(bare) != bare or bool(FOOTER.fullmatch(bare))
