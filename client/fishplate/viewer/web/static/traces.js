// The lines of the time–distance diagram: where trains have been, and where they are planned to go.
//
// A trace is `{id, name, colour, points}`, and a point is `[time, metres along the line]`.

import { livery, nameOf } from "./fleet.js";
import { clamp } from "./look.js";
import { between, gap, ontoSegment } from "./polyline.js";

const SAME_MPS = 1e-3;
const SHORTEST_WAIT_S = 10;

/** Draws one train's traces, and begins another wherever the train cannot be followed. */
class Pen {
  traces = [];
  #down = false;

  constructor(line) {
    this.line = line;
  }

  lift() {
    this.#down = false;
  }

  /** Go on to a point. On a ring, one that is beyond an end is reached by way of the other end. */
  to(train, time, metres) {
    const { length, ring } = this.line;
    if (ring && this.#down) {
      const [before, from] = this.traces.at(-1).points.at(-1);
      metres -= Math.round((metres - from) / length) * length;
      const edge = clamp(metres, 0, length);
      if (edge !== metres) {
        const when = before + ((time - before) * (edge - from)) / (metres - from);
        this.#add(train, [when, edge]);
        this.lift();
        this.#add(train, [when, length - edge]);
      }
    }
    this.#add(train, [time, ring && (metres < 0 || metres > length) ? (metres + length) % length : metres]);
  }

  #add({ id, name, colour }, point) {
    const last = this.#down && this.traces.at(-1);
    if (!last || last.name !== name) {
      this.traces.push({ id, name, colour, points: last ? [last.points.at(-1)] : [] });
    }
    this.#down = true;
    const { points } = this.traces.at(-1),
      [a, b] = points.slice(-2);
    if (b && Math.abs(slope(a, b) - slope(b, point)) < SAME_MPS) points.pop();
    points.push(point);
  }
}

const slope = (a, b) => (b[1] - a[1]) / (b[0] - a[0]);

function floats(base64) {
  return new Float64Array(Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)).buffer);
}

/** The past along one line, from the server's history. */
export class Past {
  /** The time of the first frame that the server had, and of the last that has been taken. */
  first = null;
  until;
  #every = 0;
  #pens = new Map();
  /** By train, where it was in the last frame, if it was on the line. */
  #last = new Map();

  constructor(network, line, since) {
    Object.assign(this, { network, line, since, until: since });
  }

  /** Take an answer to `history`. */
  take({ every, frames, colours }) {
    this.#every = every;
    let trains = [];
    for (const { time, ids, names, ...packed } of frames) {
      trains = ids?.map((id, row) => ({ id, name: names[row] ?? id, colour: colours[id] })) ?? trains;
      if (this.first !== null && time <= this.until) continue;
      const columns = Object.fromEntries(Object.entries(packed).map(([key, data]) => [key, floats(data)]));
      const seen = this.#sightings(time, trains, columns);
      for (const [id, sighting] of seen) {
        if (!this.#pens.has(id)) this.#pens.set(id, new Pen(this.line));
        this.#join(this.#pens.get(id), this.#last.get(id), sighting);
      }
      this.#last = seen;
      this.first ??= time;
      this.until = time;
    }
  }

  /** Drop what is older than a time. */
  forget(since) {
    this.since = Math.max(this.since, since);
    for (const [id, pen] of this.#pens) {
      if (pen.traces.at(-1).points.at(-1)[0] < since && !this.#last.has(id)) this.#pens.delete(id);
      while (pen.traces.length > 1 && pen.traces[0].points.at(-1)[0] < since) pen.traces.shift();
      const { points } = pen.traces[0];
      points.splice(0, Math.max(points.findIndex(([time]) => time >= since) - 1, 0));
    }
  }

  /** All the traces, with their last stretches up to the frame of a roster. */
  traces(roster) {
    const traces = [...this.#pens.values()].flatMap((pen) => pen.traces);
    if (roster.time <= this.until) return traces;
    const trains = roster.ids.map((id) => ({ id, name: nameOf(id), colour: livery(id) }));
    for (const [id, now] of this.#sightings(roster.time, trains, roster)) {
      const pen = new Pen(this.line),
        last = this.#last.get(id);
      if (last) pen.to(last.train, last.time, last.along);
      this.#join(pen, last, now);
      traces.push(...pen.traces);
    }
    return traces;
  }

  #sightings(time, trains, { x, y, odometer, speed }) {
    const seen = new Map();
    trains.forEach((train, row) => {
      const along = this.line.along(this.network.place([x[row], y[row]]));
      if (along >= 0) seen.set(train.id, { train, time, along, odometer: odometer[row], speed: speed[row] });
    });
    return seen;
  }

  /** Two sightings are joined only if the train can have run from one to the other. */
  #join(pen, a, b) {
    const seconds = b.time - a?.time,
      run = b.odometer - a?.odometer,
      moved = this.line.moved(a?.along, b.along, run);
    if (Number.isNaN(moved) || (seconds > this.#every && run > 0)) pen.lift();
    else if (Math.abs(moved) > run / 2) {
      // The cubic that has both speeds. It keeps between the ends, since odometers only go up.
      let part = 0;
      for (const u of [0.25, 0.5, 0.75]) {
        const bulge = (seconds * u * (1 - u) * ((1 - u) * a.speed - u * b.speed)) / (run || 1);
        part = clamp(u * u * (3 - 2 * u) + bulge, part, 1);
        pen.to(a.train, a.time + u * seconds, a.along + part * moved);
      }
    }
    pen.to(b.train, b.time, b.along);
  }
}

/** The traces of an answer to getPlan that was asked for at time `now`. */
export function planned(network, line, id, plan, now) {
  const way = plan.points.map(network.place),
    pen = new Pen(line);
  const train = { id, name: nameOf(id), colour: livery(id) };
  let last = { point: way[0], along: NaN };
  const draw = (time, point) => {
    const along = line.along(point);
    if (Number.isNaN(line.moved(last.along, along, gap(last.point, point)))) pen.lift();
    if (along >= 0) pen.to(train, time, along);
    last = { point, along };
  };
  if (way.length < 2) return [];
  let here = way[0],
    next = 1,
    time = Math.max(plan.ready ?? Infinity, now);
  if (plan.entered) draw(now, here);
  for (const { at, from, until } of halts(plan)) {
    if (time === Infinity) break;
    const leg = legTo(network.place(at), [here, ...way.slice(next)], network.drawn ? network.cell : 5);
    if (!leg) continue;
    const points = [here, ...way.slice(next, next + leg.passed), leg.point];
    const arrival = Math.max(from, time),
      gaps = points.map((point, i) => gap(points[i - 1] ?? here, point));
    const pace = (arrival - time) / (gaps.reduce((sum, each) => sum + each) || 1);
    points.forEach((point, i) => draw((time += gaps[i] * pace), point));
    [here, next, time] = [leg.point, next + leg.passed, Math.max(until ?? Infinity, arrival)];
    draw(arrival, here);
  }
  if (time < Infinity) draw(time, here);
  return pen.traces;
}

/** A plan's calls and longer waits whose start is known, in the order of time. */
function halts({ calls, waits }) {
  const long = waits.filter(({ from, until }) => (until ?? Infinity) - from >= SHORTEST_WAIT_S);
  const all = [
    ...calls.map(({ at, arrival, departure }) => ({ at, from: arrival, until: departure })),
    ...long,
  ];
  return all.filter(({ from }) => from !== null).sort((a, b) => a.from - b.from);
}

/** Where a way first comes within `reach` of a place, and how many of its later points it has passed. */
function legTo(place, way, reach) {
  let best = null;
  for (let i = 1; i < way.length; i++) {
    const { along, aside } = ontoSegment(place, way[i - 1], way[i]);
    if (best && aside > best.aside) break;
    if (aside > reach) continue;
    best = {
      aside,
      passed: i - 1,
      point: between(way[i - 1], way[i], along / (gap(way[i - 1], way[i]) || 1)),
    };
  }
  return best;
}
