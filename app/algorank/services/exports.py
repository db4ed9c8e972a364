"""A scenario as a zip archive that an import reads back."""

import shutil
import tempfile
from pathlib import Path
from typing import BinaryIO

from algorank import formats
from algorank.db.store import Store
from algorank.formats.options import ExportFormat
from algorank.services import scenarios
from algorank.services.history_reader import HistoryReader


def export_scenario(store: Store, scenario: str, format: ExportFormat) -> BinaryIO:
    """The archive is an open file without a name, so closing it frees the disk."""
    with (
        store.memory.reserve(store.memory.transfer_bytes),
        tempfile.TemporaryDirectory() as scratch,
    ):
        folder = Path(scratch, "scenario")
        with store.frozen_view() as connection:
            row = scenarios.find(connection, scenario)
            contents = HistoryReader(connection, row)
            content = formats.ScenarioContent(
                name=row.name,
                metric=row.metric,
                direction=row.direction,
                failure_score=row.failure_score,
                task=row.task,
                metrics=row.metrics,
                space=row.space,
                datasets=contents.datasets,
                algorithms=contents.algorithms,
                results=contents.results(),
                has_notes=contents.has_notes,
            )
            formats.write_export(content, format, folder)
        return Path(shutil.make_archive(str(folder), "zip", folder)).open("rb")
