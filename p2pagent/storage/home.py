"""The folder that holds an agent's settings and database."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

from p2pagent.errors import UserError
from p2pagent.settings import Settings, text
from p2pagent.storage.aliases import AliasStore
from p2pagent.storage.database import Database

DEFAULT_HOME = "~/.p2pagent"


class Home:
    """Reading the settings creates nothing; the folder appears when the database is first used."""

    def __init__(self, path: str | os.PathLike[str] | None = None, **overrides: Any) -> None:
        self.path = Path(path or os.environ.get("P2PAGENT_HOME") or DEFAULT_HOME).expanduser()
        self.settings_file = self.path / "settings.toml"
        written = {} if text.INHERITED in os.environ else self._from_file()
        self.settings = Settings().updated(written | text.from_environment(os.environ) | overrides)

    def _from_file(self) -> dict[str, Any]:
        try:
            return text.from_toml(self.settings_file.read_bytes(), str(self.settings_file))
        except FileNotFoundError:
            return {}
        except OSError as error:
            raise UserError(f"Cannot read {self.settings_file}: {error.strerror}.") from None

    @cached_property
    def database(self) -> Database:
        file = self.path / "agent.sqlite"
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not file.exists():
                file.touch(mode=0o600)  # it holds the keys
            if not self.settings_file.exists():
                self.settings_file.write_text(text.commented_file(), encoding="utf-8")
        except OSError as error:
            raise UserError(f"Cannot use {self.path} as a home: {error.strerror}.") from None
        if not os.access(file, os.W_OK):
            # SQLite would leave read-only files beside it, and the home would stay unusable once this one is mended.
            raise UserError(f"{file} is read-only.")
        database = Database(file)
        AliasStore(database).follow_settings(self.settings)
        return database

    def write_settings(self, content: bytes) -> None:
        """Whole or not at all, also on a full disk. Raises OSError."""
        file = self.settings_file.resolve()
        draft = file.with_name(f"{file.name}.new")
        try:
            draft.write_bytes(content)
            if file.exists():
                draft.chmod((old := file.stat()).st_mode)
                if draft.stat().st_uid != old.st_uid:  # as when root restores a service's home
                    os.chown(draft, old.st_uid, old.st_gid)
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)

    def close(self) -> None:
        if (database := vars(self).pop("database", None)) is not None:
            database.close()
