"""Other programs' SQLite databases. They are read from a copy, since the program holds them locked while it runs."""

import re
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from sqlite3 import Connection

from p2pagent.errors import UserError
from p2pagent.formats.files import FilePath, open_input

__all__ = ["MAGIC", "Connection", "copy_of", "is_dump", "restored", "stamp", "tables"]

MAGIC = b"SQLite format 3\0"
LARGEST_DATABASE = 8 << 30  # Zotero's holds the full-text index too
_MOST_MILLION_STEPS = 500  # of SQLite's machine: a hundred times what a large library takes
_ATTEMPTS = 10
_COMPANIONS = ("-wal", "-journal")  # the latest changes are in the first, and a half-made one is undone by the second
_DUMP = re.compile(r"\s*(PRAGMA foreign_keys|BEGIN TRANSACTION;|CREATE TABLE )")
_NOT_IN_A_DUMP = {sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_RECURSIVE, sqlite3.SQLITE_CREATE_VTABLE}


def stamp(path: FilePath) -> str:
    """Changes whenever a file or its companions do."""
    parts = []
    for ending in ("", *_COMPANIONS):
        with suppress(OSError):
            status = Path(f"{path}{ending}").stat()
            parts.append(f"{ending}:{status.st_ino}:{status.st_size}:{status.st_mtime_ns}")
    return " ".join(parts)


@contextmanager
def copy_of(path: FilePath) -> Iterator[Connection]:
    for _ in range(_ATTEMPTS):
        with tempfile.TemporaryDirectory() as folder:
            before, copy = stamp(path), Path(folder, "copy")
            _copy(path, copy)
            if stamp(path) == before:
                with _connected(copy) as database:
                    yield database
                return
        time.sleep(0.2)
    raise UserError("it keeps changing while it is read; try again in a moment")


def _copy(path: FilePath, copy: Path) -> None:
    with open_input(path) as file, copy.open("wb") as target:
        while block := file.content.read(1 << 20):
            target.write(block)
            if target.tell() > LARGEST_DATABASE:
                raise UserError(f"it is larger than the limit of {LARGEST_DATABASE >> 30} GB")
        for ending in _COMPANIONS:
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{path}{ending}", f"{copy}{ending}")


def is_dump(text: str) -> bool:
    return bool(_DUMP.match(text))


@contextmanager
def restored(dump: str) -> Iterator[Connection]:
    """From the output of `sqlite3 FILE .dump`, which may fill tables in memory and do nothing else."""

    def authorise(action: int, *_: object) -> int:
        if action in _NOT_IN_A_DUMP:
            return sqlite3.SQLITE_DENY
        return sqlite3.SQLITE_IGNORE if action == sqlite3.SQLITE_PRAGMA else sqlite3.SQLITE_OK

    with _connected(":memory:") as database:
        database.execute(f"PRAGMA max_page_count = {4096 + len(dump) // 1024}")  # 16 MB, and four times the dump
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 16 << 20)
        database.set_authorizer(authorise)
        database.executescript(dump)
        database.set_authorizer(None)
        if database.in_transaction:
            raise UserError("it is a database dump that was cut off")
        yield database


def tables(database: Connection) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


@contextmanager
def _connected(path: FilePath) -> Iterator[Connection]:
    try:
        with closing(sqlite3.connect(path)) as database:
            millions = count()
            database.set_progress_handler(lambda: next(millions) > _MOST_MILLION_STEPS, 1_000_000)
            yield database
    except (sqlite3.Error, ValueError) as error:
        raise UserError(f"it is a damaged database, or of an unknown version ({error})") from None
