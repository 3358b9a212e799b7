"""Settings as users write them: the TOML file and the environment."""

import json
import textwrap
import tomllib
from collections.abc import Mapping
from itertools import groupby
from typing import Any

from p2pagent.errors import UserError
from p2pagent.settings.schema import KNOWN, Settings, closest_name

PREFIX = "P2PAGENT_"
INHERITED = f"{PREFIX}INHERITED"  # in a child's environment: the file may have been edited since, and is not to be read


def from_toml(content: bytes, origin: str) -> dict[str, Any]:
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{origin} is not valid TOML in UTF-8: {error}.") from None


def from_environment(environment: Mapping[str, str]) -> dict[str, str]:
    """Likely misspellings are passed on, to be refused; orchestrators set unrelated names with this prefix."""
    named = {key.removeprefix(PREFIX).lower(): value for key, value in environment.items() if key.startswith(PREFIX)}
    return {name: value for name, value in named.items() if name != "home" and closest_name(name)}


def toml_value(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {toml_value(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def commented_file() -> str:
    """Every setting at its default, commented out."""
    defaults = Settings()
    lines = [f"# To change a setting, remove the # before it. {PREFIX}<NAME> in the environment overrides this file."]
    for section, settings in groupby(KNOWN.values(), key=lambda setting: setting.section):
        lines += ["", f"# ---- {getattr(defaults, section).__doc__.splitlines()[0]} ----"]
        for setting in settings:
            lines += ["", *textwrap.wrap(setting.description, 100, initial_indent="# ", subsequent_indent="# ")]
            lines.append(f"#{setting.name} = {toml_value(defaults.value_of(setting.name))}")
    return "\n".join(lines) + "\n"


def as_environment(settings: Settings) -> dict[str, str]:
    """What the user set, for a child process."""
    values = {name: settings.value_of(name) for name in settings.given}
    texts = {PREFIX + name.upper(): v if isinstance(v, str) else json.dumps(v) for name, v in values.items()}
    return texts | {INHERITED: "1"}
