"""What a preset holds. See docs/platforms/README.md."""

import re
from typing import Literal

from msgspec import Struct


def _check(pattern: str, *templates: str) -> None:
    try:
        groups = [""] * (re.compile(pattern).groups + 1)
        for template in templates:
            template.format(*groups)
    except (re.error, LookupError, AttributeError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(f"the pattern {pattern!r} or a template of it is wrong ({error})") from None


class Route(Struct, frozen=True, forbid_unknown_fields=True):
    """In templates, {1} is the pattern's first group and {0} is the path of site_url."""

    pattern: str  # from ^, it is matched below the path of site_url; otherwise anywhere
    action: Literal["view", "download", "skip"] = "view"
    id: str = "{1}"
    url: str = ""  # the item's page, below the path of site_url
    case: Literal["", "lower", "upper"] = ""
    if_catalogued: bool = False  # the id is only another name for an item, which the catalogue must give
    by_referrer: bool = False  # the item is that of the page which linked here
    redirects: bool = False  # a redirect is a success, as where files are kept in an object store

    def __post_init__(self) -> None:
        _check(self.pattern, *(() if self.action == "skip" or self.by_referrer else (self.id, self.url)))


class Harvesting(Struct, frozen=True, forbid_unknown_fields=True):
    path: str = ""
    prefix: str = "oai_dc"
    identifier: str = ""  # its group finds the item's id in an OAI identifier
    lookup: str = ""  # relative to the OAI address: redirects to an address that ends in the real id
    url: str = ""
    collection: str = ""  # finds a journal or collection in a set's name
    doi_in_relation: bool = False

    def __post_init__(self) -> None:
        _check(self.identifier, self.lookup, self.url)
        _check(self.collection)


class Preset(Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    routes: tuple[Route, ...]  # the first that matches decides
    parameters: tuple[str, ...] = ()  # the query parameters that patterns see, in this order
    harvest: Harvesting = Harvesting()
    script_place: str = "Where the list should appear."
    script_attributes: str = ""
