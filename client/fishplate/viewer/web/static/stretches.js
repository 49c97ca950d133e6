// Stretches of track to close and to open.
//
// One is `{lines, parts}`: polylines to draw, and pairs of places for closeTrack or openTrack.

import { clamp } from "./look.js";
import { cut, gap, lengthOf, onto } from "./polyline.js";

const NEAR_M = 0.5;

/** The stretch of the track nearest to a point, from one signal or junction to the next. */
export function stretchAt(network, point) {
  const { track } = network.nearestTrack([point]),
    whole = lengthOf(track.points);
  const along = (at) => onto(at, track.points),
    here = along(point).along;
  const posts = network.signals.map(({ at }) => along(at)).filter(({ aside }) => aside < NEAR_M);
  // A train must still be able to stand at either signal. On a drawing it fills the signal's cell.
  const clear = network.drawn ? 0.8 * network.cell : NEAR_M;
  const low = Math.max(0, ...posts.filter((post) => post.along <= here).map((post) => post.along + clear));
  const high = Math.min(
    whole,
    ...posts.filter((post) => post.along > here).map((post) => post.along - clear),
  );
  const points = low < high ? cut(track.points, low, high) : cut(track.points, here, here);
  return { lines: [points], parts: partsOf(network, track, points, -NEAR_M) };
}

/** The closed stretches, from the polylines of a frame. Those that touch count as one. */
export function closedStretches(network, polylines) {
  const stretches = [];
  for (const points of polylines) {
    const half = lengthOf(points) / 2,
      ends = [points[0], points.at(-1)];
    const { track } = network.nearestTrack([...ends, cut(points, half, half)[0]]);
    // On a drawing, a place takes in its whole cell.
    const parts = partsOf(network, track, points, network.drawn ? -NEAR_M : NEAR_M);
    const stretch = { lines: [points], ends, parts };
    for (const other of stretches.filter((each) =>
      each.ends.some((a) => ends.some((b) => gap(a, b) < NEAR_M)),
    )) {
      stretches.splice(stretches.indexOf(other), 1);
      for (const key of ["lines", "ends", "parts"]) stretch[key] = [...other[key], ...stretch[key]];
    }
    stretches.push(stretch);
  }
  return stretches;
}

/**
 * Some points of a track, and `more` metres at each end, as commands take them. They go in two halves,
 * since a command takes the shortest way between its places, which on a ring may be the other way.
 */
function partsOf(network, track, points, more) {
  const length = lengthOf(points),
    whole = lengthOf(track.points);
  const middle = onto(cut(points, length / 2, length / 2)[0], track.points).along;
  const reach = Math.max(length / 2 + more, 0);
  const [from, half, to] = [middle - reach, middle, middle + reach].map((along) => ({
    track: track.id,
    offset: network.offsetOn(track, clamp(along, 0, whole)),
  }));
  return [
    [from, half],
    [half, to],
  ];
}
