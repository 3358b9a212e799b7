from typing import Annotated, Literal

from msgspec import Meta

from p2pagent.settings.section import Section


class Tuning(Section, frozen=True):
    """Tuning, and the choice of recommender"""

    tune_days: Annotated[
        float, Meta(ge=0, description="Days between the tunings that `serve` runs by itself. 0: never.")
    ] = 7.0
    recommender: Annotated[
        Literal["hebbian", "holographic"], Meta(description="What makes the lists: hebbian or holographic.")
    ] = "hebbian"
    vector_size: Annotated[
        int, Meta(ge=16, le=16384, multiple_of=2, description="The length of the holographic memory's vectors.")
    ] = 1024
    subset_size: Annotated[
        int, Meta(ge=1, le=6, description="The largest subsets of a trail that the holographic memory binds.")
    ] = 2
