"""The sections together, and how flat names and values become them."""

import difflib
import re
from collections.abc import Mapping
from typing import Any, NamedTuple, Self, get_args, get_origin

import msgspec

from p2pagent.errors import UserError
from p2pagent.settings.forwarding import Forwarding
from p2pagent.settings.library import Keeping, Ranking, Rule
from p2pagent.settings.maps import Maps
from p2pagent.settings.personal import Personal
from p2pagent.settings.repository import Logs, Repository
from p2pagent.settings.serving import Serving
from p2pagent.settings.tuning import Tuning


class Settings(msgspec.Struct, frozen=True):
    serving: Serving = Serving()
    logs: Logs = Logs()
    repository: Repository = Repository()
    rule: Rule = Rule()
    keeping: Keeping = Keeping()
    ranking: Ranking = Ranking()
    tuning: Tuning = Tuning()
    forwarding: Forwarding = Forwarding()
    personal: Personal = Personal()
    maps: Maps = Maps()
    given: frozenset[str] = frozenset()  # the names that the user set

    def updated(self, values: Mapping[str, Any]) -> Self:
        """These settings with some set by the user, by flat name."""
        return msgspec.structs.replace(self._changed(values), given=self.given.union(values))

    def suggested(self, values: Mapping[str, Any]) -> Self:
        """These settings with some changed, except those that the user set."""
        return self._changed({name: value for name, value in values.items() if name not in self.given})

    def _changed(self, values: Mapping[str, Any]) -> Self:
        changed: dict[str, dict[str, Any]] = {}
        for name, value in values.items():
            if name not in KNOWN:
                hint = f"; did you mean {close}?" if (close := closest_name(name)) else "."
                raise UserError(f"There is no setting {name!r}{hint}")
            changed.setdefault(KNOWN[name].section, {})[name] = KNOWN[name].checked(value)
        try:
            sections = {key: msgspec.structs.replace(getattr(self, key), **new) for key, new in changed.items()}
        except ValueError as error:
            raise UserError(f"The setting {error}.") from None
        return msgspec.structs.replace(self, **sections)

    def value_of(self, name: str) -> Any:
        return getattr(getattr(self, KNOWN[name].section), name)


class Setting(NamedTuple):
    name: str
    section: str
    annotation: Any

    @property
    def description(self) -> str:
        return str(get_args(self.annotation)[1].description)

    def checked(self, value: Any) -> Any:
        try:
            return msgspec.convert(self._from_text(value), self.annotation, strict=False)
        except (msgspec.DecodeError, RecursionError) as error:
            cause = re.sub(r" - at .*|`", "", str(error))
            raise UserError(f"The setting {self.name} cannot be {value!r} ({cause}). {self.description}") from None

    def _from_text(self, value: Any) -> Any:
        """The environment holds only text, so lists may come as JSON or with commas, and tables as JSON."""
        if not isinstance(value, str) or get_origin(get_args(self.annotation)[0]) not in (tuple, dict):
            return value
        if value.lstrip().startswith(("[", "{")):
            return msgspec.json.decode(value)
        return [part.strip() for part in value.split(",") if part.strip()]


KNOWN = {
    field.name: Setting(field.name, section.name, field.type)
    for section in msgspec.structs.fields(Settings)
    if section.name != "given"
    for field in msgspec.structs.fields(section.type)
}


def closest_name(name: str) -> str | None:
    return next(iter(difflib.get_close_matches(name.lower(), KNOWN, n=1, cutoff=0.8)), None)
