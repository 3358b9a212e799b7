import re
from typing import Annotated, Literal

from msgspec import Meta

from p2pagent.settings.section import Section


class Logs(Section, frozen=True):
    """Which requests are visits"""

    document_pattern: Annotated[
        str,
        Meta(
            description="A regular expression that a document's path must match. Its first group that matches, "
            "if it has any, is the id. Empty: every page that is not an asset is a document."
        ),
    ] = ""
    document_parameters: Annotated[
        tuple[str, ...], Meta(description="Query parameters that are part of a document's id. All others are dropped.")
    ] = ()
    date_order: Annotated[
        Literal["auto", "day-first", "month-first"],
        Meta(description="How a visit table's dates like 01/02/2024 are read: auto, day-first or month-first."),
    ] = "auto"
    network_cap: Annotated[
        int, Meta(ge=0, le=200, description="Visits to one document that one network may add in an hour. 0: no cap.")
    ] = 60

    def __post_init__(self) -> None:
        try:
            re.compile(self.document_pattern)
        except re.error as error:
            raise ValueError(f"document_pattern is not a regular expression ({error})") from None


class Repository(Section, frozen=True):
    """The catalogue and the widget"""

    within_collection: Annotated[
        bool, Meta(description="List only documents of the same journal or collection, for a document that is in one.")
    ] = False
