"""Backing a home up and restoring it, also while it serves. A backup is one SQLite file, with the settings inside."""

import secrets
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from p2pagent.errors import UserError
from p2pagent.formats.bookmarks.databases import MAGIC
from p2pagent.formats.files import open_input
from p2pagent.network.identity import Identity
from p2pagent.network.wire import decode
from p2pagent.storage.database import BUSY_SECONDS, Database, StorageError
from p2pagent.storage.home import Home
from p2pagent.storage.lock import is_serving

# A restore must not bring a removed member back, reopen an invitation, or let a message be applied twice.
_NEVER_ROLLED_BACK = ("groups", "invitations", "received", "contacts")
_RISING = ("revision", "text_revision")


def back_up(home: Home, target: Path) -> None:
    """The file appears whole or not at all, and only its owner may read it."""
    if not (home.path / "agent.sqlite").exists():
        raise UserError(f"{home.path} holds no agent to back up.")
    if target.exists():
        raise UserError(f"{target} exists already; choose another name.")
    with _scratch_file(target.parent) as copy:
        home.database.execute("VACUUM INTO ?", str(copy))
        with closing(Database(copy)) as backup:
            # The secrets that turn addresses into readers' keys must not outlive their two days.
            backup.execute("DELETE FROM secrets WHERE purpose = 'daily'")
            backup.execute("DELETE FROM namesakes")
            backup.set_fact("settings_file", home.settings_file.read_bytes())
        copy.replace(target)


def restore(home: Home, source: Path) -> Path | None:
    """Returns where the state that it replaced was put. A serving agent notices, and starts afresh."""
    live = home.path / "agent.sqlite"
    with _scratch_file(home.path, create=True) as copy:
        with open_input(source) as file, copy.open("wb") as unpacked:
            if (start := file.content.read(len(MAGIC))) != MAGIC:
                raise UserError(f"{source} is damaged, or is not a file that `backup` wrote.")
            unpacked.write(start)
            shutil.copyfileobj(file.content, unpacked)
        with closing(_opened_backup(copy, source)) as backup:
            settings = backup.fact("settings_file")
            backup.execute("DELETE FROM facts WHERE name = 'settings_file'")
            backup.set_fact("restored", secrets.token_hex(8))
            replaced = _set_aside(home, backup) if live.exists() else None
        home.close()
        live.touch(mode=0o600)
        # SQLite's own copying is one transaction, which other processes see at once and in full.
        with closing(sqlite3.connect(copy)) as origin, closing(sqlite3.connect(live, timeout=BUSY_SECONDS)) as target:
            home.write_settings(settings)
            origin.backup(target)
    return replaced


def _opened_backup(copy: Path, source: Path) -> Database:
    try:
        backup = Database(copy)
        if backup.value("PRAGMA quick_check") == "ok" and backup.fact("settings_file") is not None:
            return backup
        backup.close()
    except sqlite3.Error:
        pass
    except StorageError as error:
        if "newer" in str(error):
            raise UserError(f"{source} was written by a newer p2pagent; upgrade this one.") from None
    raise UserError(f"{source} is damaged, or is not a file that `backup` wrote.")


def _set_aside(home: Home, backup: Database) -> Path:
    aside = home.path / f"before-restore-{backup.fact('restored')}.sqlite"
    try:
        back_up(home, aside)
    except StorageError as error:
        if "damaged" not in str(error) or is_serving(home.path):
            raise
        home.close()
        for file in home.path.glob("agent.sqlite*"):
            file.replace(aside.with_name(file.name.replace("agent.sqlite", aside.name)))
        return aside
    current = home.database
    with backup.transaction():
        for name in _RISING:
            backup.set_fact(name, max(current.fact(name, 0), backup.fact(name, 0)) + 1)
        if _agent_id(current) == _agent_id(backup):
            for name in ("identity", "owner_token"):
                backup.set_fact(name, current.fact(name))
            for secret in current.rows("SELECT * FROM secrets WHERE purpose = 'daily'"):  # so that today's trails go on
                backup.execute("INSERT OR IGNORE INTO secrets VALUES (?, ?, ?, ?)", *secret)
            for table in _NEVER_ROLLED_BACK:
                backup.execute(f"DELETE FROM {table}")
                for row in current.rows(f"SELECT * FROM {table}"):
                    backup.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", *row)
    return aside


def _agent_id(database: Database) -> str | None:
    identity = database.fact("identity")
    return decode(identity, Identity).id if identity else None


@contextmanager
def _scratch_file(folder: Path, create: bool = False) -> Iterator[Path]:
    try:
        if create:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            (file := Path(scratch, "copy")).touch(mode=0o600)
            yield file
    except OSError as error:
        raise UserError(f"Cannot write in {folder}: {error.strerror}.") from None
