// Where on the screen each train is drawn, so that no two touch.
//
// Trains are drawn wider than they are, and on a drawing one waits with its nose at the switch. So
// an end that would touch another train is drawn short, and a train that still would is moved aside.
//
// A shape is `{train, body, spine}` in pixels, rear first. What is drawn is all that lies within half
// a train's width of the spine, and so a train whose spine is one point is a dot.

import { Grid } from "./grid.js";
import { apart, boxOf, cut, gap, grown, lengthOf } from "./polyline.js";

const GAP_PX = 1.5;
const SQUARE_PX = 32;
/** How far a train may be moved aside, in widths. One that finds no room so near is left out. */
const FURTHEST = 3;

/** The shapes of some trains. Earlier ones keep their places, and an end gives up at most `trim` pixels. */
export function spaced(trains, camera, width, trim) {
  const clear = width + GAP_PX,
    view = grown([0, 0, camera.width, camera.height], width);
  const around = ({ spine }, by) =>
    grown(boxOf(spine), by).map((edge, i) => (i < 2 ? Math.max : Math.min)(edge, view[i]));
  const free = (spine, others) => others.every((other) => apart(spine, other.spine, clear));
  const shapes = trains.map((train) => shape(train, camera, width));

  const all = new Grid(SQUARE_PX),
    bars = shapes.filter(({ spine }) => spine.length > 1);
  for (const each of bars.length ? shapes : []) all.add(each, around(each, 0));
  for (const each of bars.sort((a, b) => a.train.speed - b.train.speed)) {
    const others = all.within(around(each, clear)).filter((other) => other !== each);
    each.spine = first(shortened(each.spine, trim), (spine) => free(spine, others)) ?? each.spine;
  }

  const placed = new Grid(SQUARE_PX);
  return shapes.filter((each) => {
    if (!free(each.spine, placed.within(around(each, clear)))) {
      const others = placed.within(around(each, clear + FURTHEST * width));
      const shift = first(shifts(each, FURTHEST * width), (by) => free(moved(each.spine, by), others));
      if (!shift) return false;
      [each.body, each.spine] = [moved(each.body, shift), moved(each.spine, shift)];
    }
    placed.add(each, around(each, 0));
    return true;
  });
}

function shape(train, camera, width) {
  const body = train.body.map((point) => camera.toScreen(point)),
    length = lengthOf(body);
  const spine =
    length > width ? cut(body, width / 2, length - width / 2) : cut(body, length / 2, length / 2).slice(0, 1);
  return { train, body, spine };
}

function first(candidates, suits) {
  for (const candidate of candidates) if (suits(candidate)) return candidate;
  return null;
}

/** A spine as it is, and then ever shorter at its front, at its rear, and at both. */
function* shortened(spine, most) {
  const length = lengthOf(spine);
  yield spine;
  for (let pixels = 1; pixels <= most && pixels < length + 1; pixels++) {
    yield cut(spine, 0, Math.max(length - pixels, 0));
    yield cut(spine, Math.min(pixels, length), length);
    if (2 * pixels < length) yield cut(spine, pixels, length - pixels);
  }
}

/** Ever further to a train's right and left, and failing that, back and on as well. */
function* shifts({ body }, most) {
  const chord = gap(body[0], body.at(-1));
  const [dx, dy] = chord ? [0, 1].map((i) => (body.at(-1)[i] - body[0][i]) / chord) : [1, 0];
  for (let pixels = 1; pixels <= most / 2; pixels++) {
    yield [-dy * pixels, dx * pixels];
    yield [dy * pixels, -dx * pixels];
  }
  for (let pixels = most / 3; pixels <= most; pixels += most / 3) {
    for (let eighth = 0; eighth < 8; eighth++) {
      const [cos, sin] = [Math.cos, Math.sin].map((of) => pixels * of((eighth * Math.PI) / 4));
      yield [-dx * cos - dy * sin, -dy * cos + dx * sin];
    }
  }
}

const moved = (points, [dx, dy]) => points.map(([x, y]) => [x + dx, y + dy]);
