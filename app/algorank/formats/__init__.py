"""Files to plain records, and back.

The functions load on first use, so that the command line can read `options` without pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from algorank.formats.options import ExportFormat, ImportFormat, ImportOptions, ReadLimits

if TYPE_CHECKING:
    from algorank.formats.data_file import read_data_file
    from algorank.formats.readers import open_source
    from algorank.formats.readers.results import read_results
    from algorank.formats.source import Source
    from algorank.formats.writers import ScenarioContent, write_export

__all__ = [
    "ExportFormat",
    "ImportFormat",
    "ImportOptions",
    "ReadLimits",
    "ScenarioContent",
    "Source",
    "open_source",
    "read_data_file",
    "read_results",
    "write_export",
]

_HOMES = {
    "ScenarioContent": "writers",
    "Source": "source",
    "open_source": "readers",
    "read_data_file": "data_file",
    "read_results": "readers.results",
    "write_export": "writers",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
