"""The network as a picture: peers that work together lie close, and share a colour."""

from typing import NamedTuple

import numpy as np

from p2pagent.associations.arrays import Floats, Ints
from p2pagent.simulation.results import Result

SIZE = 720
MOST_PEERS = 1000
_TIES_DRAWN = 3  # each peer's strongest
_STEPS = 80


class Graph(NamedTuple):
    meaning: str
    peers: list[tuple[float, float, int, str]]  # x, y, community and name
    ties: list[tuple[float, float, float, float]]
    communities: int
    size: int = SIZE


def graph_of(result: Result) -> Graph:
    count = min(len(result.peers), MOST_PEERS)
    strength = np.zeros((count, count), np.float32)
    for first, second, amount in result.ties:
        if max(first, second) < count:
            strength[[first, second], [second, first]] += amount
    strongest = np.argsort(-strength, axis=1, kind="stable")[:, :_TIES_DRAWN]
    drawn = np.zeros((count, count), bool)
    drawn[np.arange(count)[:, None], strongest] = True
    drawn = (drawn | drawn.T) & (strength > 0)
    places, labels = _places(drawn).round(1).tolist(), _communities(strength * drawn).tolist()
    peers = [(x, y, label, peer.name) for (x, y), label, peer in zip(places, labels, result.peers, strict=False)]
    ties = [(*places[first], *places[second]) for first, second in np.argwhere(np.triu(drawn)).tolist()]
    return Graph(result.ties_mean, peers, ties, max(labels) + 1)


def _communities(strength: Floats) -> Ints:
    """Label propagation: each peer in turn joins the community to which it is most tied."""
    labels = np.arange(len(strength))
    for _ in range(10):
        for peer in np.flatnonzero(strength.any(axis=1)):
            labels[peer] = np.bincount(labels, strength[peer]).argmax()
    return np.unique(labels, return_inverse=True)[1]


def _places(tied: np.ndarray) -> Floats:
    """Fruchterman and Reingold's springs, with points as complex numbers and a pull to the middle."""
    count = len(tied)
    at = (np.random.default_rng(0).normal(0, 0.3, (count, 2)) @ [1, 1j]).astype(np.complex64)
    spacing = count**-0.5
    for heat in np.linspace(0.2, 0.002, _STEPS).tolist():
        apart = at[:, None] - at
        distance = np.maximum(np.abs(apart), 1e-3)
        force = (apart * (spacing**2 / distance**2 - tied * distance / spacing)).sum(axis=1) - at
        at += force / np.maximum(np.abs(force), heat) * heat
    places = np.column_stack([at.real, at.imag]).astype(float)
    places -= places.min(axis=0)
    scaled: Floats = 20 + places / np.maximum(places.max(axis=0), 1e-9) * (SIZE - 40)
    return scaled
