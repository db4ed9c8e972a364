"""A file into a scenario, as a background job and one transaction, and its way back out."""

from algorank.services.imports.importer import import_path
from algorank.services.imports.jobs import run_import, start_import
from algorank.services.imports.undo import undo_import

__all__ = ["import_path", "run_import", "start_import", "undo_import"]
