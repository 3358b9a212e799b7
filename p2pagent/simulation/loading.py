"""Reading a scenario: by name or from a file, with keys set or swept from outside."""

import difflib
import itertools
import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, get_args, get_origin

import msgspec
from msgspec import inspect

from p2pagent.errors import UserError
from p2pagent.formats.files import read_text
from p2pagent.settings.schema import KNOWN
from p2pagent.settings.text import toml_value
from p2pagent.simulation.scenario import Scenario

LARGEST_FILE = 1 << 20
MOST_RUNS = 100_000
FILE_KEYS = {  # with the experiments that read them
    "reading.visits": ("library", "faults", "misbehaviour"),
    "folders.collections": ("bookmarks", "folders", "suggestions", "misbehaviour"),
}

_TOP = [field for field in msgspec.structs.fields(Scenario) if field.name != "settings"]
SECTIONS = {field.name: field.type for field in _TOP if not get_args(field.type)}
KEYS = {field.name: field for field in _TOP if field.name not in SECTIONS} | {
    f"{name}.{field.name}": field for name, section in SECTIONS.items() for field in msgspec.structs.fields(section)
}


@dataclass(frozen=True)
class Study:
    """A scenario by flat keys, and the values that are swept."""

    name: str
    values: dict[str, Any]
    sweep: dict[str, list[Any]]

    def changed(self, values: Mapping[str, Any], sweep: Mapping[str, list[Any]] = {}) -> "Study":
        """A key that is set is no longer swept."""
        values = {_full_key(key): value for key, value in values.items()}
        kept = {key: swept for key, swept in self.sweep.items() if key not in values}
        return Study(self.name, self.values | values, kept | {_full_key(key): each for key, each in sweep.items()})

    def input_files(self) -> list[str]:
        return [str(path) for key in FILE_KEYS for path in self.sweep.get(key, [self.values.get(key)]) if path]

    def points(self) -> list[tuple[dict[str, Any], Scenario]]:
        """Each combination of swept values, with its scenario. Raises UserError before anything runs."""
        for key, swept in self.sweep.items():
            if not isinstance(swept, list) or not swept:
                raise UserError(f"The sweep of {key} must be a list with at least one value.")
            if key in ("experiment", "seed", "seeds"):
                raise UserError(f"{key} cannot be swept; for several seeds, set seeds.")
        if math.prod(map(len, self.sweep.values())) * _scenario(self.values).seeds > MOST_RUNS:
            raise UserError(f"The sweep and its seeds come to more than {MOST_RUNS:,} runs.")
        choices = [dict(zip(self.sweep, each, strict=True)) for each in itertools.product(*self.sweep.values())]
        return [(choice, _scenario(self.values | choice)) for choice in choices]


def built_in() -> dict[str, str]:
    """The text of each built-in scenario, by name."""
    found = sorted((files(__package__) / "scenarios").iterdir(), key=lambda file: file.name)
    return {file.name.removesuffix(".toml"): file.read_text("utf-8") for file in found if file.name.endswith(".toml")}


def load(name: str) -> Study:
    path, texts = Path(name), built_in()
    if name not in texts and not path.exists():
        raise UserError(f"{name} is neither a file nor a built-in scenario ({', '.join(texts)}).")
    try:
        table = tomllib.loads(texts.get(name) or read_text(path, LARGEST_FILE))
        sweep = table.pop("sweep", {})
        if not isinstance(sweep, dict):
            raise UserError("sweep must be a table, with a list of values for each key.")
        study = Study(path.stem, {}, {}).changed(_flat(table), _flat(sweep))
        study.points()
    except (ValueError, RecursionError) as error:
        raise UserError(f"{name} is not valid TOML: {error}.") from None
    except UserError as error:
        raise UserError(str(error) if name in str(error) else f"In {name}: {error}") from None
    for key in FILE_KEYS:  # which are relative to the scenario's file
        if study.values.get(key):
            study.values[key] = str(path.parent / study.values[key])
        if key in study.sweep:
            study.sweep[key] = [each and str(path.parent / each) for each in study.sweep[key]]
    return study


def flattened(scenario: Scenario) -> dict[str, Any]:
    return _flat(msgspec.to_builtins(scenario))


def typed(text: str) -> Any:
    """A value as it is typed on a command line: TOML, or else a bare word."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        return text.strip()


def _flat(table: Mapping[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in table.items():
        if key in SECTIONS or key == "settings":
            if not isinstance(value, dict):
                raise UserError(f"{key} must be a table, which begins with the line [{key}].")
            flat |= {f"{key}.{inner}": each for inner, each in value.items()}
        elif isinstance(value, dict) and key not in KEYS and key not in KNOWN:
            raise UserError(f"There is no table [{key}]; the tables are {', '.join(SECTIONS)}, settings and sweep.")
        else:
            flat[key] = value
    return flat


def _full_key(key: str) -> str:
    """No two tables share a key, so the table may be left off."""
    short = {full.rpartition(".")[2]: full for full in (*(f"settings.{name}" for name in KNOWN), *KEYS)}
    if key in KEYS or key.startswith("settings."):
        return key
    if key in short:
        return short[key]
    table, _, name = key.rpartition(".")
    if close := difflib.get_close_matches(name.lower(), short, n=1, cutoff=0.75):
        raise UserError(f"There is no key {key}; did you mean {short[close[0]]}?")
    beside = [full for full in KEYS if full.rpartition(".")[0] == table] or list(KEYS)
    raise UserError(f"There is no key {key}; there are {', '.join(beside)}.")


def _scenario(values: Mapping[str, Any]) -> Scenario:
    tables: dict[str, Any] = {}
    for key, value in values.items():
        table, _, name = key.rpartition(".")
        (tables.setdefault(table, {}) if table else tables)[name] = value if table == "settings" else _check(key, value)
    scenario = msgspec.convert(tables, Scenario)
    _ = scenario.agent_settings  # raises for a bad one
    for key, experiments in FILE_KEYS.items():
        if values.get(key) and scenario.experiment not in experiments:
            raise UserError(f"{key} is for the experiments {', '.join(experiments)}, not for {scenario.experiment}.")
    if (last := max(scenario.faults.partition_rounds, default=0)) > scenario.rounds:
        raise UserError(f"faults.partition_rounds names round {last}, but rounds is {scenario.rounds}.")
    return scenario


def _check(key: str, value: Any) -> Any:
    annotation = KEYS[key].type
    plain, meta = get_args(annotation)
    if get_origin(plain) is tuple and not isinstance(value, list):
        value = [value]
    try:
        return msgspec.convert(value, annotation)
    except msgspec.ValidationError:
        shown = toml_value(value) if isinstance(value, bool) else repr(value)
        raise UserError(f"{key} cannot be {shown}; it must be {allowed(key)}. {meta.description}") from None


def allowed(key: str) -> str:
    return _in_words(inspect.type_info(KEYS[key].type))


def _in_words(kind: inspect.Type) -> str:
    match kind:
        case inspect.Metadata():
            return _in_words(kind.type)
        case inspect.IntType() | inspect.FloatType():
            noun = "a whole number" if isinstance(kind, inspect.IntType) else "a number"
            return f"{noun} from {kind.ge:,}" + ("" if kind.le is None else f" to {kind.le:,}")
        case inspect.LiteralType():
            return "one of " + ", ".join(map(str, kind.values))
        case inspect.VarTupleType():
            return f"a list, each {_in_words(kind.item_type)}"
        case inspect.BoolType():
            return "true or false"
    return "text in quotes"
