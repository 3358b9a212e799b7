from typing import Annotated

from msgspec import Meta

from p2pagent.settings.section import Section


class Forwarding(Section, frozen=True):
    """Sharing with other libraries"""

    horizon_documents: Annotated[
        int, Meta(ge=0, le=1000, description="Documents read after leaving a peer that are forwarded to it.")
    ] = 20
    horizon_hours: Annotated[float, Meta(ge=0, le=168, description="Hours for which they are.")] = 24.0
    refresh_seconds: Annotated[
        float, Meta(ge=0.1, description="Seconds between requests to one peer for its changed rows and titles.")
    ] = 300.0
    refresh_peers: Annotated[
        int,
        Meta(ge=1, description="Peers asked in that time. In a larger group, those that share readers take turns."),
    ] = 30
