import re
from typing import Annotated, Literal

from msgspec import Meta

from p2pagent.settings.section import Section
from p2pagent.settings.serving import is_web_url


class Logs(Section, frozen=True):
    """Which requests are visits"""

    preset: Annotated[
        str,
        Meta(description="The platform: dspace6, dspace7, eprints, invenio, ojs, dataverse, static, or a .toml file."),
    ] = ""
    follow: Annotated[tuple[str, ...], Meta(description="Logs that `serve` follows if it is given none.")] = ()
    log_format: Annotated[
        str, Meta(description="An nginx log_format or Apache LogFormat string, for a log that is not recognised.")
    ] = ""
    other_hosts: Annotated[
        tuple[str, ...],
        Meta(description="Hosts besides that of site_url whose lines count, in a log that names hosts. *: all."),
    ] = ()
    robot_rules: Annotated[
        tuple[Literal["name", "behaviour"], ...],
        Meta(description="How robots are told: by name, by behaviour, or both."),
    ] = ("name", "behaviour")
    document_pattern: Annotated[
        str,
        Meta(
            description="A regular expression that a document's path must match. Its first group that matches, "
            "if it has any, is the id. With neither this nor a preset, every page is a document."
        ),
    ] = ""
    download_pattern: Annotated[
        str, Meta(description="A regular expression for the paths that are downloads, where no preset says so.")
    ] = r"(?i)\.(pdf|epub|docx?|odt|zip)$"
    document_parameters: Annotated[
        tuple[str, ...], Meta(description="Query parameters that are part of a document's id. All others are dropped.")
    ] = ()
    date_order: Annotated[
        Literal["auto", "day-first", "month-first"],
        Meta(description="How a visit table's dates like 01/02/2024 are read: auto, day-first or month-first."),
    ] = "auto"
    network_cap: Annotated[
        int, Meta(ge=0, le=200, description="Readers of one document from one network that count in an hour. 0: all.")
    ] = 60

    def __post_init__(self) -> None:
        for name in ("document_pattern", "download_pattern"):
            try:
                re.compile(getattr(self, name))
            except (re.error, OverflowError, RecursionError) as error:
                raise ValueError(f"{name} is not a regular expression ({error})") from None


class Repository(Section, frozen=True):
    """The catalogue and the widget"""

    catalog_url: Annotated[
        str, Meta(max_length=2000, description="The OAI-PMH address or sitemap that `serve` harvests. Empty: none.")
    ] = ""
    harvest_hours: Annotated[float, Meta(gt=0, le=8760, description="Hours between harvests under `serve`.")] = 12.0
    within_collection: Annotated[
        bool, Meta(description="List only documents of the same journal or collection, for a document that is in one.")
    ] = False
    rating_bar: Annotated[bool, Meta(description="The widget offers a bar on which readers rate a document.")] = False
    live_test: Annotated[
        float,
        Meta(
            ge=0, le=1, description="The share of the widget's lists that blindly mix in popular and random documents."
        ),
    ] = 0.0

    def __post_init__(self) -> None:
        if self.catalog_url and not is_web_url(self.catalog_url):
            raise ValueError("catalog_url must start with http:// or https://")
