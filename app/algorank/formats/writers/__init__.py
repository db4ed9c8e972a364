"""Writes a scenario as files that import to the same scenario."""

from pathlib import Path

from algorank.formats.options import ExportFormat
from algorank.formats.writers.aslib import write_aslib
from algorank.formats.writers.content import ScenarioContent
from algorank.formats.writers.folder import write_manifest, write_tables

__all__ = ["ScenarioContent", "write_export"]


def write_export(content: ScenarioContent, format: ExportFormat, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if format == "aslib":
        write_aslib(content, folder)
    else:
        write_tables(content, format, folder)
        write_manifest(content, folder)
