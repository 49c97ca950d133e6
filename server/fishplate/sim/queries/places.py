"""Where many poses are, with numpy. The formulas are those for one pose."""

import numpy as np
from numpy.typing import NDArray

from fishplate.track import Network

Floats = NDArray[np.float64]


class Places:
    """All tracks laid end to end, a metre apart, so that one search finds any vertex."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._lengths = lengths = np.array([track.length for track in network.tracks])
        counts = np.array([len(track.points) for track in network.tracks])
        self._starts = np.cumsum(lengths + 1) - (lengths + 1)
        self._lasts = np.cumsum(counts) - 1
        self._firsts = self._lasts - counts + 1
        offsets = np.array([o for t in range(len(counts)) for o in network.geometry.offsets(t)])
        xs, ys = np.array([point for track in network.tracks for point in track.points]).T.copy()
        spans = np.diff(offsets, append=0.0)
        spans[self._lasts] = spans[spans == 0] = np.inf
        dxs, dys = np.diff(xs, append=0.0) / spans, np.diff(ys, append=0.0) / spans
        self._run = np.repeat(self._starts, counts) + offsets
        self._vertices = offsets, xs, ys, dxs, dys

    def points(self, way: NDArray[np.intp], along: Floats) -> tuple[Floats, Floats]:
        """The coordinates of each."""
        track, (offsets, xs, ys, dxs, dys) = way >> 1, self._vertices
        offset = np.where(way & 1, self._lengths[track] - along, along)
        vertex = np.searchsorted(self._run, self._starts[track] + offset, side="right") - 1
        vertex = np.clip(vertex, self._firsts[track], self._lasts[track])
        past = offset - offsets[vertex]
        return xs[vertex] + past * dxs[vertex], ys[vertex] + past * dys[vertex]

    def headings(self, way: NDArray[np.intp], along: Floats) -> Floats:
        """The direction of travel at each, as a unit vector (east, north)."""
        geometry = self._network.geometry
        behind = self.points(way, np.maximum(along - geometry.reach, 0.0))
        ahead = self.points(way, np.minimum(along + geometry.reach, self._lengths[way >> 1]))
        chords = (np.array(ahead) - behind).T * geometry.scale
        norms = np.hypot(*chords.T)
        units: Floats = chords / np.where(norms, norms, 1.0)[:, None]
        return units
