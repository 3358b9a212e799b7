"""Suggesting which of a site's addresses are its documents."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from p2pagent.documents.ids import IF_CATALOGUED, DocumentIds, Located
from p2pagent.formats.presets import load_preset, preset_names
from p2pagent.settings.repository import Logs

_FEWEST_DOCUMENTS = 5
_WORDS_BEFORE_A_NAME = 8  # different words at one place in a path, from which on they are names and not sections


class Shape(NamedTuple):
    pattern: str
    paths: int
    requests: int
    example: str


def likely_preset(requests: Mapping[str, int], site_url: str) -> str | None:
    """The platform whose routes find most documents among these targets. Any site passes for a static one."""
    found = Counter[str]()
    for name in set(preset_names()) - {"static"}:
        places = map(DocumentIds(Logs(), load_preset(name), site_url).locate, requests)
        found[name] = len({place.id for place in places if isinstance(place, Located) and place.url != IF_CATALOGUED})
    name, documents = found.most_common(1)[0]
    return name if documents >= max(_FEWEST_DOCUMENTS, len(requests) / 50) else None


def shapes_of(requests: Mapping[str, int]) -> list[Shape]:
    """Paths grouped by their form, those with the most different paths first. Documents are many; forms are few."""
    forms = {path: ["*" if re.search(r"\d", part) else part for part in path.split("/")] for path in requests}
    for depth in range(1, max(map(len, forms.values()), default=0)):
        deep = [parts for parts in forms.values() if len(parts) > depth]
        words = defaultdict[tuple[object, ...], Counter[str]](Counter)
        for parts in deep:
            words[len(parts), *parts[:depth]][parts[depth]] += 1
        sizes = {place: siblings.total() for place, siblings in words.items()}
        for parts in deep:
            siblings = words[len(parts), *parts[:depth]]
            if len(siblings) >= _WORDS_BEFORE_A_NAME and 2 * siblings[parts[depth]] < sizes[len(parts), *parts[:depth]]:
                parts[depth] = "*"
    groups = defaultdict(list)
    for path, parts in forms.items():
        groups["/".join("[^/]+" if part == "*" else re.escape(part) for part in parts)].append(path)
    shapes = (
        Shape(f"^{form}$", len(paths), sum(requests[path] for path in paths), max(paths, key=requests.__getitem__))
        for form, paths in groups.items()
    )
    return sorted(shapes, key=lambda shape: -shape.paths)
