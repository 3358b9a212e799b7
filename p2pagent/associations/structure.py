"""The shape of the association matrix: documents with like rows, and clusters."""

import math
import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components

from p2pagent.associations.arrays import Flags, Ints, largest, largest_first, strongest_in_rows, totals_by
from p2pagent.associations.authority import Flow
from p2pagent.associations.links import Links
from p2pagent.associations.spreading import READERS, Ranked

_USUAL_CLUSTERS = 40  # at most, unless more are asked for
_SMALLEST_ISLAND = 5
_MOST_SPECTRAL = 100_000  # the best linked documents; any others join the cluster of their strongest link


def matrix_of(links: Links) -> "csr_array[np.float32]":
    """A copy, since scipy sorts rows in place. With wide `starts`, it would widen the targets too."""
    parts = links.weights, links.targets, links.starts.astype(np.int32)
    return csr_array(parts, (links.count, links.count), copy=True)


class Likeness:
    """Two documents are similar if readers go from them to the same places, whether or not to each other."""

    def __init__(self, links: Links, listed: Flags) -> None:
        self._links = links
        lengths = np.sqrt(totals_by(links.sources(), np.square(links.weights, dtype=float), links.count))
        self._scale = 1 / np.maximum(lengths, 1e-30)
        rows = matrix_of(links)
        rows.data *= (self._scale * listed).astype(np.float32).repeat(links.lengths)
        self._columns = csr_array(rows.T)

    def similar(self, document: int, count: int) -> Ranked:
        links, row = self._links, slice(*self._links.starts[document : document + 2])
        cosines = csr_array([links.weights[row] * self._scale[document]]) @ self._columns[links.targets[row]]
        best = largest_first(cosines.data * (cosines.indices != document), count)
        return Ranked(cosines.indices[best].tolist(), cosines.data[best].tolist(), [READERS] * len(best))


def clusters_in(links: Links, members: Flags, count: int | None = None) -> list[Ints]:
    """Spectral clusters, largest first, each in order of authority. Documents with no links are in none."""
    matrix = matrix_of(links).maximum(0)
    matrix = csr_array(matrix + matrix.T)
    documents = np.flatnonzero(members & (matrix @ members.astype(np.float32) > 0))
    if len(documents) < 2:
        return []
    matrix = matrix[documents][:, documents]
    core = np.sort(largest(matrix.sum(axis=1), _MOST_SPECTRAL))
    count = min(count or _usual_count(matrix), len(core))
    cluster = np.full(len(documents), -1, np.int16)
    cluster[core] = _spectral(matrix[core][:, core].astype(float), count)

    source, target = matrix.tocoo().coords
    while len(reaching := np.flatnonzero((cluster[source] < 0) & (cluster[target] >= 0))):
        strongest = reaching[strongest_in_rows(source[reaching], matrix.data[reaching], 1)]
        cluster[source[strongest]] = cluster[target[strongest]]
    within = matrix.data * (cluster[source] == cluster[target])
    order = np.argsort(-Flow(source, target, within, len(documents)).settled(), kind="stable")
    found = [documents[order[cluster[order] == each]] for each in np.unique(cluster[core])]
    return sorted(found, key=len, reverse=True)


def _usual_count(matrix: Any) -> int:
    """It grows with the collection, and leaves a cluster for each sizeable part that no link joins to the rest."""
    documents, sizes = matrix.shape[0], np.bincount(connected_components(matrix, connection="strong")[1])
    islands = int(np.count_nonzero(sizes >= max(_SMALLEST_ISLAND, documents / _USUAL_CLUSTERS)))
    return int(np.clip(max(math.sqrt(documents / 8), islands), 2, _USUAL_CLUSTERS))


def _spectral(matrix: Any, count: int) -> Ints:
    from sklearn.cluster import KMeans  # slow to import
    from sklearn.utils.extmath import randomized_svd

    # Adding the mean degree keeps small islands from taking all the leading eigenvectors (Qin and Rohe, 2013).
    degrees = matrix.sum(axis=1)
    scale = diags_array(np.maximum(degrees + degrees.mean(), 1e-30) ** -0.5)
    # The added identity puts the negative eigenvalues, which stand for no cluster, last.
    shifted = scale @ matrix @ scale + diags_array(np.full(len(degrees), 0.5))
    places, _, _ = randomized_svd(shifted, count, n_oversamples=30, n_iter=25, random_state=0)
    places /= np.maximum(np.linalg.norm(places, axis=1, keepdims=True), 1e-12)
    with warnings.catch_warnings(action="ignore"):  # about fewer distinct points than clusters
        return np.asarray(KMeans(count, n_init=3, random_state=0).fit_predict(places))


def telling_words(clusters: Sequence[Sequence[set[str]]], count: int) -> list[list[str]]:
    """For each cluster, given as its documents' words, those much commoner in it than in all."""
    holders = [Counter(word for document in cluster for word in document) for cluster in clusters]
    everywhere, documents = Counter[str](), sum(map(len, clusters))
    for own in holders:
        everywhere.update(own)
    labels = []
    for own, cluster in zip(holders, clusters, strict=True):
        shares = {word: (held / len(cluster), everywhere[word] / documents) for word, held in own.items() if held > 1}
        merit = {
            word: here * math.log(here / overall) ** 2 for word, (here, overall) in shares.items() if here > overall
        }
        labels.append(sorted(merit, key=lambda word: (-merit[word], word))[:count])
    return labels
