import msgspec

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR


class Section(msgspec.Struct, frozen=True):
    """Settings that are read together. Each field is `Annotated[type, Meta(description=...)]` with a default."""
