"""Setting a home up beside a repository: its settings, and what the web server and systemd need."""

import getpass
import json
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined

from p2pagent.errors import UserError
from p2pagent.formats.presets import load_preset, preset_name
from p2pagent.library.shelving import origin_of
from p2pagent.settings.serving import Serving, is_peer_address
from p2pagent.settings.text import from_toml, toml_value
from p2pagent.storage.aliases import AliasStore
from p2pagent.storage.home import Home

PREFIX = "/p2pagent"
FILES = {"nginx": "nginx.conf", "apache": "apache.conf", "caddy": "Caddyfile", "systemd": "p2pagent.service"}


class SetUp(msgspec.Struct):
    settings_file: str
    settings: dict[str, Any]  # those that were written
    script_tag: str
    script_place: str
    files: dict[str, str]


def set_up(
    folder: str | None,
    url: str,
    preset: str = "",
    *,
    prefix: str | None = None,
    logs: Sequence[Path] = (),
    snippets: Sequence[str] = (),
    **more: Any,
) -> SetUp:
    """Changes only the settings that it is given or derives from them, so it may be run again."""
    url = ("https://" * ("://" not in url) + url.strip()).rstrip("/")
    if re.search(r"[\s?#\"'\\]", url):
        raise UserError(f"{url!r} is not a repository's address; give that of its front page, with no query.")
    before = Home(folder).settings.serving
    Home(folder, site_url=url)  # refuses a bad address before it is taken apart
    keeps_address = prefix is None and bool(before.address) and origin_of(before.site_url) == origin_of(url)
    prefix = _prefix_of(before) if prefix is None else "/" + prefix.strip("/")
    if not re.fullmatch(r"(/\w[\w.-]*)+", prefix, re.ASCII):
        raise UserError(f"The prefix {prefix!r} must be a plain path, such as {PREFIX}.")
    settings: dict[str, Any] = {"site_url": url} | {name: value for name, value in more.items() if value is not None}
    if not keeps_address and is_peer_address(address := origin_of(url) + prefix):
        settings["address"] = address
    if logs:
        settings["follow"] = [str(log.absolute()) for log in logs]
    platform = load_preset(preset) if preset else None
    if platform:
        name = preset_name(preset)
        settings["preset"] = str(Path(name).absolute()) if name.endswith(".toml") else name
        settings.setdefault("catalog_url", _catalog_url(url, platform.harvest.path))

    home = Home(folder, **settings)
    try:
        AliasStore(home.database).resolve_anew()  # a preset's own file may have been edited
        home.write_settings(_edited(home.settings_file, settings))
        files = {kind: str(_write_snippet(home, kind, prefix)) for kind in snippets}
    except OSError as error:
        raise UserError(f"Cannot write {error.filename or home.path}: {error.strerror}.") from None
    finally:
        home.close()
    attributes = " ".join(filter(None, [platform.script_attributes if platform else "", 'async="async"']))
    place = platform.script_place if platform else "In the template of a document's page, where the list should appear."
    return SetUp(
        str(home.settings_file), settings, f'<script src="{prefix}/widget.js" {attributes}></script>', place, files
    )


def _prefix_of(serving: Serving) -> str:
    """That of an earlier set-up, unless its address was elsewhere than on the site."""
    is_on_site = origin_of(serving.address) == origin_of(serving.site_url)
    return (urlsplit(serving.address).path.rstrip("/") if is_on_site else "") or PREFIX


def _catalog_url(site: str, path: str) -> str:
    if "/index.php/" in site:  # one journal of an OJS
        return f"{site}/oai"
    return re.sub(r"/(xmlui|jspui|index\.php)$", "", site) + path if path else ""


def _edited(file: Path, settings: Mapping[str, Any]) -> bytes:
    """Each goes on its own line of the commented file, and all else stays as it is."""
    text = file.read_text("utf-8-sig")
    for name, value in settings.items():
        line = f"{name} = {toml_value(value)}"
        found = re.search(rf"(?m)^ *{name} *= *(\[[^\]]*\].*|.*)", text) or re.search(rf"(?m)^#{name} = .*", text)
        text = text[: found.start()] + line + text[found.end() :] if found else f"{line}\n{text}"
    from_toml(text.encode(), str(file))
    return text.encode()


def _write_snippet(home: Home, kind: str, prefix: str) -> Path:
    templates = Environment(
        loader=PackageLoader(__package__, "snippets"), undefined=StrictUndefined, keep_trailing_newline=True
    )
    templates.filters["quoted"] = lambda path: json.dumps(str(path), ensure_ascii=False).replace("%", "%%")
    serving, file = home.settings.serving, home.path.absolute() / FILES[kind]
    values = {"site": serving.site_url, "port": serving.port, "prefix": prefix, "home": file.parent}
    file.write_text(templates.get_template(f"{kind}.txt").render(values, python=sys.executable, user=getpass.getuser()))
    return file
