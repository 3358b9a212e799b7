from typing import Annotated, Literal

from msgspec import Meta

from p2pagent.settings.section import Section


class Rule(Section, frozen=True):
    """The learning rule (a change relearns the kept trails)"""

    near_weight: Annotated[float, Meta(ge=0, le=100, description="The rule's a: the part that decays.")] = 1.0
    base_weight: Annotated[float, Meta(ge=0, le=100, description="The rule's b: the part that does not.")] = 0.15
    step_decay: Annotated[float, Meta(ge=0, le=100, description="The rule's d, per document in between.")] = 0.7
    time_decay: Annotated[float, Meta(ge=0, le=100, description="The rule's d, per minute in between.")] = 0.0
    window: Annotated[int, Meta(ge=1, le=500, description="How many steps apart two visits may be to pair.")] = 20
    return_share: Annotated[
        float, Meta(ge=0, le=1, description="The share of b that links separate trails of a reader with a stable id.")
    ] = 0.2
    length_power: Annotated[
        float, Meta(ge=0, le=2, description="Each pair is divided by its trail's length to this power.")
    ] = 0.0
    reader_cap: Annotated[
        float, Meta(ge=0, le=1e6, description="The most that one reader may add to one pair. 0: no cap.")
    ] = 1.5
    half_life_days: Annotated[
        float, Meta(ge=0, le=1e6, description="Days, on the data's clock, in which strength halves. 0: never.")
    ] = 365.0
    popular_half_life_days: Annotated[
        float, Meta(ge=0, le=1e6, description="The same, for a document's popularity.")
    ] = 3.0
    action_weights: Annotated[
        dict[str, Annotated[float, Meta(ge=-10, le=10)]],
        Meta(description="Activation by action, where it differs from the built-in weights."),
    ] = {}  # noqa: RUF012 (msgspec copies it)
    rating_scale: Annotated[
        tuple[float, float, float],
        Meta(description="The ratings that activate -1, 0 and 1: lowest, neutral and highest."),
    ] = (1.0, 2.0, 5.0)
    dwell_weight: Annotated[
        float, Meta(ge=0, le=1, description="How much of a view's activation depends on the time until the next.")
    ] = 0.0
    dwell_seconds: Annotated[
        float, Meta(gt=0, le=1800, description="The dwell time at which that part is half earned.")
    ] = 10.0

    def __post_init__(self) -> None:
        lowest, neutral, highest = self.rating_scale
        if not lowest <= neutral < highest:
            raise ValueError("rating_scale must rise: lowest, neutral, highest")
        if unknown := sorted(set(self.action_weights) - set(ACTION_WEIGHTS)):
            raise ValueError(f"action_weights names {unknown[0]!r}, but the actions are {', '.join(ACTION_WEIGHTS)}")


# Stored visits hold an action's position here, so new actions go at the end.
ACTION_WEIGHTS = {
    "view": 1.0,
    "other": 1.0,
    "download": 1.5,
    "bookmark": 1.5,
    "print": 1.5,
    "share": 1.5,
    "like": 1.5,
    "comment": 1.5,
    "borrow": 1.5,
    "buy": 1.5,
    "rate": 1.0,
    "dislike": -1.0,
}


class Keeping(Section, frozen=True):
    """What is kept, and for how long"""

    row_limit: Annotated[int, Meta(ge=0, description="Associations kept per document. 0: all.")] = 300
    prune: Annotated[
        Literal["weakest", "oldest"], Meta(description="Which go first from a full row: weakest or oldest.")
    ] = "weakest"
    keep_days: Annotated[
        float, Meta(ge=1, le=3650, description="Days for which a trail is kept after it was learned.")
    ] = 90.0
    keep_visits: Annotated[
        int, Meta(ge=1000, description="The most visits kept in trails; the oldest trails go first.")
    ] = 3_000_000


class Ranking(Section, frozen=True):
    """From associations to lists"""

    min_readers: Annotated[
        int, Meta(ge=1, le=10, description="Different readers needed before an association is shown or published.")
    ] = 2
    backward_share: Annotated[
        float, Meta(ge=0, le=1, description="How much a move from A to B counts for recommending A at B.")
    ] = 0.5
    damping: Annotated[float, Meta(gt=0, le=1, description="Strengths are raised to this power.")] = 0.8
    row_power: Annotated[
        float, Meta(ge=0, le=1, description="Strengths are divided by their row's total to this power.")
    ] = 0.7
    column_power: Annotated[
        float, Meta(ge=0, le=1, description="And by their column's total to this one, which holds back hubs.")
    ] = 0.15
    trend_power: Annotated[
        float, Meta(ge=0, le=2, description="Strengths are multiplied by the target's popularity to this power.")
    ] = 0.0
    neighbours: Annotated[
        int, Meta(ge=1, le=1000, description="The strongest associations per document that activation follows.")
    ] = 100
    trail_decay: Annotated[
        float, Meta(ge=0, le=20, description="How fast a trail's older documents lose their say, per step.")
    ] = 0.5
    trail_floor: Annotated[float, Meta(ge=0, le=1, description="The say that they never lose.")] = 0.1
    spread_steps: Annotated[int, Meta(ge=1, le=50, description="Steps over which activation spreads.")] = 2
    spread_gain: Annotated[
        float, Meta(ge=0, le=10, description="The weight of each further step against the one before.")
    ] = 0.5
    spread_width: Annotated[
        int, Meta(ge=1, le=1000, description="The most active documents, from which each further step starts.")
    ] = 12
    text_weight: Annotated[
        float, Meta(ge=0, le=100, description="The weight of likeness in catalogue text, beside what readers did.")
    ] = 0.1
    popular_weight: Annotated[
        float,
        Meta(ge=0, le=100, description="The weight of popularity in `recommend`. At 0 it only fills short lists."),
    ] = 0.0
    peer_cap: Annotated[
        float,
        Meta(
            ge=0,
            description="What one peer's rows may add to a row here, as a multiple of what that row's readers "
            "went on to at that peer. 0: no cap.",
        ),
    ] = 2.0
