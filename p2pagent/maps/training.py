"""The self-organising map in batch form, on sparse vectors of length one."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from p2pagent.maps.arrays import Floats, Ints, Rows, on_one_thread, summed, unit
from p2pagent.maps.grid import Grid
from p2pagent.progress import Progress

PASSES = 12
FAMILIAR_PASSES = 6
SETTLING_PASSES = 2  # the last ones, in which a vector's own share counts and so brings it to rest
FIRST_RADIUS = 0.25  # as a share of the grid's longer side
FAMILIAR_RADIUS = 0.6  # in cells: where a rebuild starts, too narrow to move a region
LAST_RADIUS = 0.45
MOST_FEATURES = 6000
COMMONEST = 0.3  # the share of documents that a feature may occur in
SAMPLE = 20_000  # vectors in a pass; only the last pass reads them all
_ROWS_A_THREAD = 1000


def features(frequencies: Ints, documents: int) -> Ints:
    """The terms that say which documents belong together: the commonest, short of those that many of them have."""
    shared = (frequencies > 1) & (frequencies <= max(COMMONEST * documents, 10))
    return np.sort(np.argsort(-frequencies * shared, kind="stable")[: min(MOST_FEATURES, shared.sum())])


@on_one_thread
def train(
    vectors: Rows,
    grid: Grid,
    mass: Floats | None = None,
    earlier: Floats | None = None,
    progress: Progress = lambda *_: None,
) -> Ints:
    """Each vector's cell. `earlier` holds each one's place on the last map, or NaN, and keeps the layout familiar."""
    mass = np.ones(vectors.shape[0], np.float32) if mass is None else mass
    cells, random = np.zeros(len(mass), np.intp), np.random.default_rng(0)
    usable = np.diff(vectors.indptr) > 0
    if usable.any():
        known = usable & ~np.isnan(earlier[:, 0]) if earlier is not None else np.zeros_like(usable)
        new_share, widest = 1 - mass[known].sum() / mass[usable].sum(), FIRST_RADIUS * max(grid)
        familiar = new_share <= 0.5
        chosen = _sample(known if familiar else usable, random)
        if familiar and earlier is not None:
            cells[chosen] = grid.cells_at(earlier[chosen])
            first = max(FAMILIAR_RADIUS, _spacing(earlier[chosen], grid), new_share * widest)  # new topics need room
            radii = np.geomspace(first, LAST_RADIUS, FAMILIAR_PASSES)
        else:
            cells[chosen] = grid.cells_at(_principal_places(vectors[chosen], random))
            radii = np.geomspace(max(widest, LAST_RADIUS), LAST_RADIUS, PASSES)
        for done, radius in enumerate(radii, 1):
            sums = summed(vectors[chosen], cells[chosen], grid.size, mass[chosen])
            weights = grid.smoothed(sums.toarray(), radius)
            own = np.zeros(len(mass), np.float32)
            own[chosen] = mass[chosen] * (done <= len(radii) - SETTLING_PASSES)
            chosen = _sample(usable, random) if done < len(radii) else np.flatnonzero(usable)
            reach = grid.smoothed(np.eye(grid.size, dtype=np.float32), radius)
            cells[chosen] = _winners(vectors, chosen, weights, reach, cells, own)
            progress(done, len(radii))
    cells[~usable] = quietest(cells[usable], grid)
    return cells


def quietest(cells: Ints, grid: Grid) -> int:
    """Where documents go that have nothing in common with the rest."""
    return grid.size - 1 - int(np.bincount(cells, minlength=grid.size)[::-1].argmin())


def _sample(among: np.typing.NDArray[np.bool_], random: np.random.Generator) -> Ints:
    rows = np.flatnonzero(among)
    return rows if len(rows) <= SAMPLE else np.sort(random.choice(rows, SAMPLE, replace=False))


def _spacing(places: Floats, grid: Grid) -> float:
    """How many cells lie between those of a smaller earlier grid. The radius must bridge them."""
    return max(side / len(np.unique(axis)) for side, axis in zip(grid, places.T, strict=True)) * FAMILIAR_RADIUS


def _winners(vectors: Rows, rows: Ints, weights: Floats, reach: Floats, cells: Ints, own: Floats) -> Ints:
    """By cosine, with each vector's `own` share taken out of the weights, since it would hold it where it is."""
    squares, by_term = np.einsum("ij,ij->i", weights, weights), np.ascontiguousarray(weights.T)

    def best(part: Ints) -> Ints:
        products, shares = vectors[part] @ by_term, reach[cells[part]] * own[part, None]
        others = products - shares
        return np.asarray((others / np.sqrt(np.maximum(squares - shares * (products + others), 1e-3))).argmax(axis=1))

    with ThreadPoolExecutor(4) as threads:  # scipy lets go of the interpreter while it multiplies
        return np.concatenate(list(threads.map(best, np.array_split(rows, -(-len(rows) // _ROWS_A_THREAD)))))


def _principal_places(vectors: Rows, random: np.random.Generator) -> Floats:
    """Ranks along the two principal axes, so that training starts from an ordered, evenly filled plane."""
    count = vectors.shape[0]
    if count < 4:
        return np.repeat((np.arange(count)[:, None] + 0.5) / count, 2, axis=1)
    axes = random.standard_normal((count, 2))
    for _ in range(12):
        axes = vectors @ (vectors.T @ (axes - axes.mean(axis=0)).astype(np.float32))
        axes = np.linalg.qr(axes - axes.mean(axis=0))[0]
    return np.asarray((axes.argsort(axis=0, kind="stable").argsort(axis=0) + 0.5) / count)


def narrowed(vectors: Rows, columns: Ints) -> Rows:
    return unit(vectors[:, columns])
