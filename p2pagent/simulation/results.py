"""What one run gives. It holds no wall-clock time, so the same seed gives the same bytes."""

from msgspec import Struct

from p2pagent.progress import Progress

Figures = dict[str, dict[str, float]]  # by row, then by column


class Curves(Struct):
    """Lines with one value for each round."""

    title: str
    lines: dict[str, list[float]]


class PeerCost(Struct):
    name: str
    messages: int  # sent, replies included
    bytes: int
    stored: int


class Result(Struct):
    figures: Figures
    curves: list[Curves] = []
    peers: list[PeerCost] = []
    ties: list[tuple[int, int, float]] = []  # two positions in `peers`, and how closely they work together
    ties_mean: str = ""
    problems: list[str] = []  # what should have held, and did not
    suggested: bytes = b""  # JSON lines


class Steps:
    """Counts the steps of a run, for its progress bar."""

    def __init__(self, progress: Progress, total: float) -> None:
        self._progress, self._total, self._done = progress, total, 0.0

    def __call__(self, size: float = 1, weight: float = 1) -> None:
        self._done += size * weight
        self._progress(min(self._done, self._total), self._total)


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
