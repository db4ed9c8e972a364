"""Opens an Optuna storage for reading only: a database URL, an SQLite file or a journal file.

It imports nothing heavy until a storage is read.
"""

import logging
import re
import sqlite3
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from algorank.errors import InvalidInput

if TYPE_CHECKING:
    from optuna.storages import BaseStorage

    from algorank.formats.studies import PastStudies

_URL = re.compile(r"(?is)(sqlite|postgres(?:ql)?|mysql|mariadb)(?:\+\w+)?://(.*)")
_SIGNATURES = {
    "sqlite": b"SQLite format 3\0",
    "journal": b'{"op_code"',
    "packed": b'{"optuna_studies"',
}
_WAL_MODE_AT = 18  # in an SQLite file's header


def is_storage_url(text: object) -> bool:
    return isinstance(text, str) and _URL.match(text) is not None


def is_storage_file(path: Path) -> bool:
    return _kind(path) is not None


def storage_name(source: str | Path) -> str:
    """For messages: a file's name, or a URL without its user, password and options."""
    if path := _file_of(source):
        return path.name
    scheme, _, rest = re.sub(r"password=[^&]*", "", str(source)).partition("://")
    return f"{scheme}://{rest.rpartition('@')[2].partition('?')[0]}"


def pack_storage(source: str | Path, folder: Path) -> Path | None:
    """A file to upload in place of a storage, or None if `source` is to be uploaded as it is.

    It holds the trials' parameters and numbers, and neither the URL nor attributes of text.
    """
    if not is_storage_url(source):
        kind, has_log = _kind(Path(source)), Path(f"{source}-wal").exists()
        # Without Optuna here, the server's may read the file, unless part of it is in the log.
        if kind in (None, "packed") or not (has_log or find_spec("optuna")):
            return None
    path = _file_of(source)
    packed = folder / (path.name if path else "optuna-storage")
    packed.write_text(load_studies(source).model_dump_json(), encoding="utf-8")
    return packed


def load_studies(source: "str | Path | BaseStorage") -> "PastStudies":
    """All studies of a storage, which stays as it is."""
    from algorank.formats.studies import PastStudies

    if not isinstance(source, str | Path):
        return _studies_in(source)
    name, path = storage_name(source), _file_of(source)
    kind = _kind(path) if path else "server"
    if kind is None:
        fault = "is no SQLite database or journal" if path and path.exists() else "does not exist"
        raise InvalidInput(f"The Optuna storage {str(path)!r} {fault}.")
    if kind != "packed" and not find_spec("optuna"):
        raise InvalidInput(
            f"{name} is a database or journal, which only Optuna can read, and Optuna is not "
            "installed. Install algorank's extra `optuna`, or run `algorank import` where it is."
        )
    try:
        if path and kind == "packed":
            return PastStudies.model_validate_json(path.read_bytes())
        with _open_file(path, kind) if path else _open_server(str(source)) as storage:
            return _studies_in(storage)
    except MemoryError:
        raise
    except Exception as error:  # the drivers' and Optuna's, which share no base class
        cause = _without_passwords(_first_cause(error), str(source))
        raise InvalidInput(f"Cannot read {name} as an Optuna storage: {cause}") from None


def _studies_in(storage: "BaseStorage") -> "PastStudies":
    import optuna

    from algorank.formats.studies import PastStudies, PastStudy

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Choices for a categorical")  # lists; it is too late
        names = [
            study.study_name
            for study in storage.get_all_studies()
            if optuna.study.StudyDirection.NOT_SET not in study.directions
        ]
        studies = (optuna.load_study(study_name=name, storage=storage) for name in names)
        return PastStudies(optuna_studies=[PastStudy.of(study) for study in studies])


@contextmanager
def _open_file(path: Path, kind: str) -> Iterator["BaseStorage"]:
    """Optuna writes to a database that it opens, and must upgrade an old one. So it gets a copy."""
    from optuna.storages.journal import JournalFileBackend, JournalStorage

    if kind == "journal":
        yield JournalStorage(JournalFileBackend(str(path)))
        return
    with TemporaryDirectory(prefix="algorank-") as scratch:
        copy = Path(scratch, "studies.db")
        _copy_database(path, copy)
        with _open_database(f"sqlite:///{copy}", skip_compatibility_check=True) as storage:
            if (version := storage.get_current_version()) not in storage.get_all_versions():
                raise InvalidInput(f"its schema {version} is newer than Optuna here. Upgrade that.")
            if version != storage.get_head_version():
                _upgrade(storage)
            yield storage


def _copy_database(path: Path, copy: Path) -> None:
    """SQLite's own backup is consistent while a study runs, and includes the write-ahead log."""
    path = path.resolve()
    # Where such a log is in use but absent, even a reader would create it.
    is_closed = _start(path)[_WAL_MODE_AT:].startswith(b"\2") and not Path(f"{path}-wal").exists()
    uri = f"{path.as_uri()}?{'immutable=1' if is_closed else 'mode=ro'}"
    with closing(sqlite3.connect(uri, uri=True)) as source, closing(sqlite3.connect(copy)) as to:
        if not source.execute("select 1 from sqlite_master where name = 'version_info'").fetchone():
            raise InvalidInput("it is an SQLite database without Optuna's tables.")
        source.backup(to)


def _upgrade(storage: Any) -> None:
    """Where the root logger has no handler, the migrations would switch the user's loggers off."""
    root, handler = logging.getLogger(), logging.NullHandler()
    root.addHandler(handler)
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):  # old distributions
            storage.upgrade()
    finally:
        root.removeHandler(handler)


def _open_server(url: str) -> Any:
    scheme, _, rest = url.partition("://")
    if not scheme.lower().startswith("postgres"):
        return _open_database(url)
    engine = {"execution_options": {"postgresql_readonly": True}}
    return _open_database(f"postgresql+psycopg://{rest}", engine_kwargs=engine)  # our driver


@contextmanager
def _open_database(url: str, **options: Any) -> Iterator[Any]:
    from optuna.storages import RDBStorage

    storage = RDBStorage(url, skip_table_creation=True, **options)
    try:
        yield storage
    finally:
        storage.remove_session()
        storage.engine.dispose()


def _file_of(source: str | Path) -> Path | None:
    """None for a database on a server."""
    url = _URL.match(source) if isinstance(source, str) else None
    if url is None:
        return Path(source)
    if url[1].lower() != "sqlite":
        return None
    return Path(url[2].partition("/")[2].partition("?")[0].removeprefix("file:"))


def _kind(path: Path) -> str | None:
    start = _start(path) if path.is_file() else b""
    return next((kind for kind, sign in _SIGNATURES.items() if start.startswith(sign)), None)


def _start(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(32)
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from None


def _first_cause(error: BaseException) -> str:
    while error.__cause__:
        error = error.__cause__
    return (str(error).strip() or type(error).__name__).splitlines()[0]


def _without_passwords(text: str, url: str) -> str:
    """Drivers quote the host, and take the end of a password with an `@` in it for that."""
    found = re.findall(r"(?s)://[^:/]*:(.*)@", url) + re.findall(r"password=([^&]*)", url)
    pieces = {piece for each in found for piece in re.split(r"[@/:?]", f"{each}@{unquote(each)}")}
    for piece in sorted(filter(None, pieces), key=len, reverse=True):
        text = text.replace(piece, "***")
    return text
