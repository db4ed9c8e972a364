"""Packs a folder of history for an upload. What its format does not name stays behind."""

import zipfile
from pathlib import Path

from algorank.errors import InvalidInput, quote_names
from algorank.formats import layout

_ASLIB_NAMES = {*layout.ASLIB_FILES, layout.ASLIB_FEATURE_STATUS}


def pack_folder(folder: Path, archive: Path) -> list[str]:
    """Write the folder's history as a zip archive. Returns the names of the entries left out."""
    entries = _visible(folder)
    if len(entries) == 1 and entries[0].is_dir():
        return pack_folder(entries[0], archive)
    files = _history_files(entries)
    if not files:
        raise InvalidInput(
            f"{folder} holds {quote_names(entry.name for entry in entries) or 'no files'}. Import "
            f"tables one by one, or call them {', '.join(reversed(layout.PARTS))}."
        )
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as packed:
        for file in files:
            packed.write(file, file.relative_to(folder))
    sent = {file.relative_to(folder).parts[0] for file in files}
    return [entry.name for entry in entries if entry.name not in sent]


def _history_files(entries: list[Path]) -> list[Path]:
    if any(entry.name.lower() == layout.ASLIB_RUNS for entry in entries):
        copies = [entry for entry in entries if entry.name == layout.ASLIB_COPY and entry.is_dir()]
        aslib = [entry for entry in entries if entry.name.lower() in _ASLIB_NAMES]
        return aslib + [file for copy in copies for file in _parts(_visible(copy))]
    if len(entries) == 1 and layout.TABLE_SUFFIX.search(entries[0].name):
        return entries
    return _parts(entries)


def _parts(entries: list[Path]) -> list[Path]:
    tables = [
        entry
        for entry in entries
        if entry.is_file()
        and (suffix := layout.TABLE_SUFFIX.search(entry.name))
        and layout.part_called(entry.name[: suffix.start()])
    ]
    manifests = [entry for entry in entries if entry.name.lower() == layout.MANIFEST]
    return tables and tables + manifests


def _visible(folder: Path) -> list[Path]:
    return sorted(e for e in folder.iterdir() if not e.name.startswith(layout.HIDDEN_PREFIXES))
