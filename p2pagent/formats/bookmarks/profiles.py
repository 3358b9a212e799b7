"""Where browsers and Zotero keep their data, on Linux, macOS and Windows."""

import configparser
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from p2pagent.errors import UserError

_IN_A_PROFILE = (
    "Bookmarks",
    "places.sqlite",
    "zotero.sqlite",
    "Bookmarks.plist",
    "AccountBookmarks",
    "Default/Bookmarks",
)
_CHROMIUMS = {
    "Chrome": ("google-chrome", "Google/Chrome"),
    "Chromium": ("chromium", "Chromium"),
    "Edge": ("microsoft-edge", "Microsoft Edge", "Microsoft/Edge"),
    "Brave": ("BraveSoftware/Brave-Browser",),
    "Vivaldi": ("vivaldi", "Vivaldi"),
}
_ZOTERO_FOLDER = re.compile(r'"extensions\.zotero\.dataDir",\s*(".*")\)')


def file_in(path: Path) -> Path:
    """The file itself, given it or the profile that holds it."""
    path = path.expanduser().resolve()
    if not path.is_dir():
        return path
    for name in _IN_A_PROFILE:
        if (path / name).is_file():
            return path / name
    raise UserError(f"{path} is a folder, but not a browser's profile with bookmarks, nor Zotero's data folder.")


def discover() -> dict[Path, str]:
    """Each file found, with a name for it."""
    found = {path.resolve(): (program, path.parent.name) for program, path in _candidates() if os.access(path, os.F_OK)}
    programs = [program for program, _ in found.values()]
    return {
        path: f"{name} ({profile})" if programs.count(name) > 1 else name for path, (name, profile) in found.items()
    }


def _candidates() -> Iterator[tuple[str, Path]]:
    home = Path.home()
    bases = [home, home / ".config", home / "Library/Application Support"]
    bases += [Path(value) for name in ("XDG_CONFIG_HOME", "LOCALAPPDATA", "APPDATA") if (value := os.environ.get(name))]
    for sandbox in ("snap/*/common", "snap/*/current/.config", ".var/app/*", ".var/app/*/config"):
        bases += sorted(home.glob(sandbox))
    for base in bases:
        for program, folders in _CHROMIUMS.items():
            for pattern in (f"{folder}/{data}*" for folder in folders for data in ("", "User Data/")):
                yield from ((program, path) for path in sorted(base.glob(f"{pattern}/Bookmarks")))
                # Those saved to a signed-in account are in a file of their own.
                yield from ((f"{program} account", path) for path in sorted(base.glob(f"{pattern}/AccountBookmarks")))
        for folder in (".mozilla/firefox", "mozilla/firefox", "Firefox", "Mozilla/Firefox"):
            yield from (("Firefox", profile / "places.sqlite") for profile in _mozilla_profiles(base / folder))
        for folder in (".zotero/zotero", "Zotero", "Zotero/Zotero"):
            for profile in _mozilla_profiles(base / folder):
                with suppress(OSError, ValueError):
                    for chosen in _ZOTERO_FOLDER.findall((profile / "prefs.js").read_text(encoding="utf-8")):
                        yield "Zotero", Path(json.loads(chosen), "zotero.sqlite")
    yield "Zotero", home / "Zotero/zotero.sqlite"
    yield "Safari", home / "Library/Safari/Bookmarks.plist"


def _mozilla_profiles(folder: Path) -> list[Path]:
    listing = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error, ValueError):
        listing.read(folder / "profiles.ini", encoding="utf-8-sig")
    listed = [folder / section["path"] for section in listing.values() if "path" in section]
    return listed + [path.parent for path in sorted(folder.glob("*/places.sqlite"))]
