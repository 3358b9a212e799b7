from typing import Annotated

from msgspec import Meta

from p2pagent.settings.section import MINUTE, Section


class Maps(Section, frozen=True):
    """Maps"""

    map_crowded: Annotated[int, Meta(ge=4, description="A cell with more documents opens into a finer map.")] = 30
    map_includes: Annotated[
        tuple[str, ...],
        Meta(description="The members, by name or id, whose maps the map of maps starts from. Empty: all members."),
    ] = ()
    map_refresh_seconds: Annotated[
        float, Meta(ge=1, description="How often each member is asked whether its map has changed.")
    ] = 10.0 * MINUTE
    search_peers: Annotated[int, Meta(ge=0, le=20, description="To how many members one search is sent.")] = 3
    map_questions_per_minute: Annotated[
        int, Meta(ge=0, description="How many questions the public, all together, may make this agent send to members.")
    ] = 300
