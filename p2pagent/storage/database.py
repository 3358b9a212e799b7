"""One SQLite connection, its transactions and its schema version."""

import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import cache
from importlib.resources import files
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec

from p2pagent.errors import UserError

SCHEMA_VERSION = 1
BUSY_SECONDS = 30  # how long a write waits for another process's write
_ROWS_PER_INSERT = 200
_WHILE_WRITING_MUCH = {"wal_autocheckpoint": 0, "cache_size": -160 << 10}  # in kB; enough for the kept trails


class StorageError(UserError):
    """The database cannot be used just now. What was asked of it did not happen."""


def as_json(values: Sequence[Any]) -> str:
    """A list as one parameter, for `json_each`."""
    return msgspec.json.encode(values).decode()


@cache
def _migration(version: int) -> list[str]:
    """The statements that lead to a version: the files under `schema/<version>/`."""
    scripts = sorted((files(__package__) / "schema" / str(version)).iterdir(), key=lambda script: script.name)
    statements = [""]
    for line in "\n".join(script.read_text() for script in scripts).splitlines(keepends=True):
        statements[-1] += line
        if sqlite3.complete_statement(statements[-1]):
            statements.append("")
    return statements


class _Explaining:
    """Turns the failures that a user can do something about into sentences."""

    def __init__(self, path: Path | None) -> None:
        self._path = path

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, sqlite3.DatabaseError):
            cause = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_").partition("_")[0]
            if cause in _CAUSES:
                raise StorageError(f"{self._path} {_CAUSES[cause]}.") from error


class Database:
    """Safe to share between threads: a transaction keeps other threads out until it ends."""

    def __init__(self, path: Path | None = None) -> None:
        """With no path, the database lives in memory."""
        self.path = path
        self._lock = threading.RLock()
        self._explained = _Explaining(path)
        with self._explained:
            self._connection = sqlite3.connect(
                path or ":memory:", timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._connection.executescript(
                "PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                "PRAGMA foreign_keys = ON;"
                "PRAGMA secure_delete = ON;"  # so that destroyed secrets and expired trails do not linger in free pages
                "PRAGMA cache_size = -65536; PRAGMA journal_size_limit = 16777216;"
            )
        if self.value("PRAGMA user_version") != SCHEMA_VERSION:
            self._migrate()

    def _migrate(self) -> None:
        with self.transaction():
            found = self.value("PRAGMA user_version")
            if found > SCHEMA_VERSION:
                raise StorageError(f"{self.path} was written by a newer p2pagent (format {found}); upgrade this one.")
            for version in range(found + 1, SCHEMA_VERSION + 1):
                for statement in _migration(version):
                    self.execute(statement)
            self.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        """All or nothing. Inside another transaction it joins that one."""
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            with self._explained:
                self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                with self._connection:
                    yield

    @contextmanager
    def large_transaction(self, afterwards: Callable[[], object]) -> Iterator[None]:
        """Once it has committed, `afterwards` runs while another thread moves the write-ahead log into the file."""
        usual = {name: self.value(f"PRAGMA {name}") for name in _WHILE_WRITING_MUCH}
        self._set(_WHILE_WRITING_MUCH)
        try:
            with self.transaction():
                yield
        finally:
            self._set(usual)
        with closing(Database(self.path)) as other, ThreadPoolExecutor(1, "checkpoint") as thread:
            thread.submit(other.value, "PRAGMA wal_checkpoint")  # if it fails, the next commit tries again
            afterwards()

    def _set(self, pragmas: dict[str, int]) -> None:
        for name, value in pragmas.items():
            self.execute(f"PRAGMA {name} = {value}")

    def execute(self, sql: str, *parameters: Any) -> sqlite3.Cursor:
        with self._lock, self._explained:
            return self._connection.execute(sql, parameters)

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        with self.transaction():
            self._connection.executemany(sql, rows)

    def insert_many(self, into: str, *columns: Sequence[Any]) -> None:
        """`into` is the statement up to VALUES. Many rows to a statement take half the time of one each."""
        marks, rows = f"({', '.join('?' * len(columns))})", zip(*columns, strict=True)
        with self.transaction():
            whole, rest = divmod(len(columns[0]), _ROWS_PER_INSERT)
            for _ in range(whole):
                values = list(chain.from_iterable(islice(rows, _ROWS_PER_INSERT)))
                self._connection.execute(f"{into} VALUES {', '.join([marks] * _ROWS_PER_INSERT)}", values)
            if rest:
                self._connection.executemany(f"{into} VALUES {marks}", rows)

    def rows(self, sql: str, *parameters: Any) -> list[Any]:
        with self._lock, self._explained:
            return self._connection.execute(sql, parameters).fetchall()

    def column(self, sql: str, *parameters: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, *parameters)]

    def value(self, sql: str, *parameters: Any) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, *parameters)
        return rows[0][0] if rows else None

    def fact(self, name: str, default: Any = None) -> Any:
        """A single value kept under a name."""
        found = self.value("SELECT value FROM facts WHERE name = ?", name)
        return default if found is None else found

    def set_fact(self, name: str, value: Any) -> None:
        self.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", name, value)

    def size(self) -> int:
        """In bytes."""
        return int(self.value("PRAGMA page_count") * self.value("PRAGMA page_size"))

    def close(self) -> None:
        with self._lock:
            self._connection.close()


_CAUSES = {
    "BUSY": "is being written by another command; try again when that has finished",
    "FULL": "cannot grow because the disk is full",
    "READONLY": "is read-only",
    "CANTOPEN": "cannot be opened; check the permissions of the file and its folder",
    "IOERR": "cannot be read or written; check the disk and its free space",
    "CORRUPT": "is damaged; restore it from a backup",
    "NOTADB": "is damaged or is not a database; restore it from a backup",
}
