// Polylines in metres. A point is [x, y], and y grows southwards as on the screen.

export const gap = (a, b) => Math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2);
export const between = (a, b, part) => [a[0] + (b[0] - a[0]) * part, a[1] + (b[1] - a[1]) * part];

export function lengthOf(points) {
  let length = 0;
  for (let i = 1; i < points.length; i++) length += gap(points[i - 1], points[i]);
  return length;
}

/** The part from `start` to `end` metres along. */
export function cut(points, start, end) {
  const part = [];
  let run = 0;
  for (let i = 1; i < points.length; i++) {
    const a = points[i - 1], b = points[i], length = gap(a, b);
    if (length > 0 && run + length >= start) {
      if (!part.length) part.push(between(a, b, Math.max(start - run, 0) / length));
      if (run + length >= end) {
        part.push(between(a, b, (end - run) / length));
        return part;
      }
      part.push(b);
    }
    run += length;
  }
  return part.length ? part : [points.at(-1), points.at(-1)];
}

/** How far along the segment from a to b a point is, and how far aside. */
export function ontoSegment(point, a, b) {
  const length = gap(a, b);
  const dot = (point[0] - a[0]) * (b[0] - a[0]) + (point[1] - a[1]) * (b[1] - a[1]);
  const along = length && Math.min(Math.max(dot / length, 0), length);
  return { along, aside: gap(point, length ? between(a, b, along / length) : a) };
}

/** The same for a polyline. Where it comes equally near more than once, the first time counts. */
export function onto(point, points) {
  let best = { along: 0, aside: Infinity }, run = 0;
  for (let i = 1; i < points.length; i++) {
    const { along, aside } = ontoSegment(point, points[i - 1], points[i]);
    if (aside < best.aside - 1e-3) best = { along: run + along, aside };
    run += gap(points[i - 1], points[i]);
  }
  return best;
}

/** [west, north, east, south] */
export function boxOf(points) {
  const box = [Infinity, Infinity, -Infinity, -Infinity];
  for (const [x, y] of points) {
    box[0] = Math.min(box[0], x);
    box[1] = Math.min(box[1], y);
    box[2] = Math.max(box[2], x);
    box[3] = Math.max(box[3], y);
  }
  return box;
}

export const inside = ([x, y], box) => x >= box[0] && y >= box[1] && x <= box[2] && y <= box[3];
export const overlap = (a, b) => a[0] <= b[2] && b[0] <= a[2] && a[1] <= b[3] && b[1] <= a[3];
export const grown = (box, by) => [box[0] - by, box[1] - by, box[2] + by, box[3] + by];

/** Whether two polylines, of which either may be one point, are nowhere nearer than `least`. */
export function apart(one, other, least) {
  const side = (a, b, [x, y]) => (b[0] - a[0]) * (y - a[1]) - (b[1] - a[1]) * (x - a[0]);
  const clear = (point, a, b) => ontoSegment(point, a, b).aside >= least;
  if (one.length + other.length === 2) return gap(one[0], other[0]) >= least;
  for (let i = Math.min(1, one.length - 1); i < one.length; i++) {
    const a = one[i - 1] ?? one[0], b = one[i];
    for (let j = Math.min(1, other.length - 1); j < other.length; j++) {
      const c = other[j - 1] ?? other[0], d = other[j];
      if (side(a, b, c) * side(a, b, d) < 0 && side(c, d, a) * side(c, d, b) < 0) return false;
      if (!(clear(a, c, d) && clear(b, c, d) && clear(c, a, b) && clear(d, a, b))) return false;
    }
  }
  return true;
}
