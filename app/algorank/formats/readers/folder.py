"""Several tables that make one history: a folder, a zip archive or a workbook's sheets."""

from collections.abc import Callable, Mapping
from pathlib import PurePosixPath
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from algorank.core.spaces.space import parse_space
from algorank.errors import InvalidInput, quote_names
from algorank.formats import layout
from algorank.formats.layout import PARTS, part_called
from algorank.formats.options import ImportOptions, Text
from algorank.formats.readers import descriptions
from algorank.formats.readers.headers import has_role
from algorank.formats.readers.openml import is_openml
from algorank.formats.readers.openml_datasets import is_dataset_list, read_dataset_list
from algorank.formats.readers.recognise import READERS, recognise
from algorank.formats.readers.wide import read_wide
from algorank.formats.source import Source
from algorank.formats.tables.archives import Member
from algorank.formats.tables.files import Files, is_table, stem
from algorank.formats.tables.json_values import parse_json
from algorank.formats.tables.table import Table, free_arrow_memory
from algorank.records import Direction, Task

_DESCRIBING = PARTS[:4]


class Manifest(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    format_version: int = layout.FORMAT_VERSION
    metric: str = Field(min_length=1)
    direction: Direction
    failure_score: float | None = None
    task: Task | None = None
    metrics: dict[Text, Direction] = {}
    space: dict[str, Any] | None = None
    aslib_checksums: dict[str, str] = {}


def read_manifest(files: Files, below: str = "") -> Manifest | None:
    member = files.find(str(PurePosixPath(below, layout.MANIFEST)))
    if member is None:
        return None
    content = parse_json(files.text(member), str(member.name), files.limits)
    version = content.get("format_version") if isinstance(content, dict) else None
    if isinstance(version, int) and version > layout.FORMAT_VERSION:
        raise InvalidInput(f"{member.name} is from a newer algorank. Upgrade this one to read it.")
    try:
        return Manifest.model_validate(content)
    except ValidationError as error:
        fault = error.errors()[0]
        field = ".".join(map(str, fault["loc"])) or "content"
        raise InvalidInput(f"{member.name} has a wrong {field}: {fault['msg']}.") from None


def read_folder(files: Files, source: Source, below: str = "") -> list[str]:
    """Returns the names of the files that it read."""
    members: dict[str, Member] = {}
    for member in files.members:
        is_here = member.name.parent == PurePosixPath(below) and is_table(member)
        if is_here and (part := part_called(stem(member.name.name))):
            if part in members:
                both = quote_names([members[part].name, member.name])
                raise InvalidInput(f"{files.name} has its {part} twice, in {both}. Keep one.")
            members[part] = member
    if not members:
        raise InvalidInput(
            f"{files.name} holds {quote_names(member.name for member in files.members)}. Import "
            f"them one by one, or call them {', '.join(reversed(PARTS))}."
        )
    read = [str(member.name) for member in members.values()]
    if manifest := read_manifest(files, below):
        source.exported = True
        source.metric = source.checked(manifest.metric)
        source.failure_score, source.task = manifest.failure_score, manifest.task
        source.metrics = {source.checked(name): each for name, each in manifest.metrics.items()}
        source.space = manifest.space and parse_space(manifest.space).model_dump(
            mode="json", exclude_unset=True
        )
        source.state_direction(manifest.direction, f"{layout.MANIFEST} says so")
        read.append(str(PurePosixPath(below, layout.MANIFEST)))
    tables = {part: files.table(member) for part, member in members.items()}
    read_parts(tables, source)
    return read


def read_parts(tables: Mapping[str, Table], source: Source) -> None:
    given, exported = source.options, source.exported
    plain = ImportOptions(date_order=given.date_order)
    understood: dict[str, str] = {}
    for part in filter(tables.__contains__, PARTS):
        if part == "runtimes":
            continue
        # Options about columns are meant for the results. An export's need none.
        source.options = plain if part in _DESCRIBING or exported else given
        source.understood = {}
        _reader(part, tables, source)(tables[part], source)
        free_arrow_memory()
        prefix = "" if part == "results" else f"{part}: "
        understood |= {prefix + role: column for role, column in source.understood.items()}
    source.options = ImportOptions() if exported else given
    source.understood = {part: table.name for part, table in tables.items()} | understood
    if "runtimes" in tables and understood.get("runtime") != tables["runtimes"].name:
        source.warn(f"{tables['runtimes'].name} was left alone: it goes with wide results only.")


def _reader(
    part: str, tables: Mapping[str, Table], source: Source
) -> Callable[[Table, Source], None]:
    table = tables[part]
    if part == "metafeatures" and source.exported:
        return descriptions.read_exported_metafeatures
    if part == "metafeatures" and is_dataset_list(table) and "results" in tables:
        return read_dataset_list if is_openml(tables["results"]) else READERS[part]
    if part in _DESCRIBING:
        return READERS[part]
    if part == "curves" and not has_role(table, "sample_size"):
        raise InvalidInput(f"{table.name} needs a column 'sample_size'.")
    stated = source.options.format
    name = stated if stated in READERS else recognise(table, part, source.options)
    if name == "wide" and part == "results":
        return lambda table, source: read_wide(table, source, tables.get("runtimes"))
    return READERS[str(name)]
