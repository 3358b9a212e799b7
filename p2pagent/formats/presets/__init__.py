"""Presets: what each repository platform's addresses mean, as TOML files."""

from functools import cache
from importlib.resources import files

import msgspec

from p2pagent.documents.ids import DocumentIds
from p2pagent.documents.preset import Preset
from p2pagent.errors import UserError
from p2pagent.formats.files import read_text
from p2pagent.settings import Settings

_OTHER_NAMES = {"inveniordm": "invenio", "ojs3": "ojs", "eprints3": "eprints", "dspace5": "dspace6"}
_OTHER_NAMES |= dict.fromkeys(("dspace7+", "dspace8", "dspace9"), "dspace7")


def preset_names() -> list[str]:
    return sorted(file.name.removesuffix(".toml") for file in files(__package__).iterdir() if ".toml" in file.name)


def preset_name(given: str) -> str:
    """A built-in preset's name however it is typed, or the path of a file."""
    name = "".join(letter for letter in given.lower() if letter not in " -_")
    if (name := _OTHER_NAMES.get(name, name)) in preset_names():
        return name
    if given.endswith(".toml"):
        return given
    raise UserError(f"There is no preset {given!r}; use one of {', '.join(preset_names())}, or a .toml file.")


@cache
def load_preset(given: str) -> Preset:
    name = preset_name(given)
    text = read_text(name, 1 << 20) if name.endswith(".toml") else (files(__package__) / f"{name}.toml").read_text()
    try:
        return msgspec.toml.decode(text, type=Preset)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise UserError(f"{name} is not a preset: {error}.") from None


def document_ids(settings: Settings) -> DocumentIds:
    preset = load_preset(settings.logs.preset) if settings.logs.preset else None
    return DocumentIds(settings.logs, preset, settings.serving.site_url)
