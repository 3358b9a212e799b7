"""The loops of spreading activation, in the part of Python that numba can compile."""

import numpy as np

from p2pagent.associations.arrays import Floats, Ints
from p2pagent.associations.compiling import Loops

ONWARD_LINKS = 24  # after the first step, only each row's strongest are followed
BY_POPULARITY, BY_TEXT, BY_READERS = range(3)


def _spread(
    seen: Ints,
    recency: Floats,
    starts: Ints,
    targets: Ints,
    weights: Floats,
    text_starts: Ints,
    text_targets: Ints,
    text_weights: Floats,
    popular: Ints,
    popularity: Floats,
    text_weight: float,
    gain: float,
    width: int,
    popular_weight: float,
    steps: int,
    count: int,
    fill: bool,
) -> tuple[Ints, Floats, Ints]:
    """The best documents, their scores and what reached them. `recency` begins with the newest of those seen."""
    rows = seen[::-1][: len(recency) if steps else 0]
    size = len(popular) + len(seen) + max(steps - 1, 0) * width * ONWARD_LINKS
    for row in rows:
        size += starts[row + 1] - starts[row] + (text_starts[row + 1] - text_starts[row] if text_weight else 0)

    # Every arrival of activation at a document, in the order in which they are credited.
    reached, amounts, end = np.empty(size, np.int64), np.empty(size), 0
    for rank in range(len(popular) if popular_weight else 0):
        reached[end], amounts[end] = popular[rank], popularity[rank] * popular_weight
        end += 1
    first_by_text = end
    for age in range(len(rows) if text_weight else 0):
        span = slice(text_starts[rows[age]], text_starts[rows[age] + 1])
        end = _pass_on(recency[age] * text_weight, text_targets[span], text_weights[span], reached, amounts, end)
    first_by_readers = first_of_step = end
    for age in range(len(rows)):
        span = slice(starts[rows[age]], starts[rows[age] + 1])
        end = _pass_on(recency[age], targets[span], weights[span], reached, amounts, end)
    for _ in range(steps - 1):
        front, first_of_step = _largest(amounts, first_of_step, end, width), end
        for at in front:
            span = slice(starts[reached[at]], starts[reached[at] + 1])
            total = np.float64(1e-30)
            for weight in weights[span]:
                total += abs(weight)
            head = targets[span][:ONWARD_LINKS]
            end = _pass_on(amounts[at] * gain / total, head, weights[span], reached, amounts, end)

    # Each document's total goes to its first arrival, which a hash table finds.
    slots = 16
    while slots < 2 * size:
        slots *= 2
    firsts, reasons = np.zeros(slots, np.int32), np.zeros(size, np.uint8)
    for at in range(end):
        first = _first_arrival(firsts, reached, at)
        reasons[first] = BY_READERS if at >= first_by_readers else BY_TEXT if at >= first_by_text else BY_POPULARITY
        if first != at:
            amounts[first] += amounts[at]
            amounts[at] = 0
    for document in seen:
        reached[end], amounts[end] = document, 0
        amounts[_first_arrival(firsts, reached, end)] = 0
        end += 1

    best = _largest(amounts, 0, end, count)
    most = min(count, len(best) + (len(popular) if fill and not popular_weight else 0))
    documents, scores, why = np.empty(most, np.int64), np.empty(most), np.zeros(most, np.uint8)
    for rank in range(len(best)):
        documents[rank], scores[rank], why[rank] = reached[best[rank]], amounts[best[rank]], reasons[best[rank]]
    found, below = len(best), (scores[len(best) - 1] if len(best) else 1.0) / 2
    for rank in range(len(popular)):
        if found == most:
            break
        reached[end] = popular[rank]
        if _first_arrival(firsts, reached, end) == end:  # so it is not seen, listed or disliked
            documents[found], scores[found] = popular[rank], below * popularity[rank]
            found += 1
        end += 1
    return documents[:found], scores[:found], why[:found]


def _pass_on(activation: float, targets: Ints, weights: Floats, reached: Ints, amounts: Floats, end: int) -> int:
    for link in range(len(targets)):
        reached[end + link], amounts[end + link] = targets[link], activation * weights[link]
    return end + len(targets)


def _first_arrival(firsts: Ints, reached: Ints, at: int) -> int:
    """Where the document at this position was first reached. `firsts` holds positions from 1."""
    slot = (reached[at] * 0x61C88647 >> 15) & (len(firsts) - 1)
    while firsts[slot] and reached[firsts[slot] - 1] != reached[at]:
        slot = (slot + 1) & (len(firsts) - 1)
    if not firsts[slot]:
        firsts[slot] = at + 1
    return int(firsts[slot] - 1)


def _largest(values: Floats, start: int, end: int, count: int) -> Ints:
    """The positions of up to `count` of the largest positive values in a range, in order."""
    best, found, least = np.empty(min(count, end - start), np.int64), 0, 0.0
    for at in range(start, end):
        if values[at] > least:
            place = min(found, count - 1)
            while place and values[best[place - 1]] < values[at]:
                best[place] = best[place - 1]
                place -= 1
            best[place], found = at, min(found + 1, count)
            if found == count:
                least = values[best[-1]]
    return best[:found]


_MATRIX = "int64[] int32[] float32[]"
SPREAD = Loops(
    _spread,
    _pass_on,
    _first_arrival,
    _largest,
    arguments=f"int32[] float64[] {_MATRIX} {_MATRIX} int64[] float64[] float64 float64 int64 float64 int64 int64 b1",
)
