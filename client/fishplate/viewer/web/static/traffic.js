// What moves or changes on the map, drawn over the backdrop, and what is under the pointer.

import { disc, fill, gauges, platformRadius, stroke } from "./backdrop.js";
import { livery } from "./fleet.js";
import { Labels } from "./labels.js";
import { INK, blank, clamp, count, font } from "./look.js";
import { between, boxOf, cut, gap, grown, inside, lengthOf, onto, ontoSegment, overlap } from "./polyline.js";
import { spaced } from "./spacing.js";

/** With more than this in view, they would only be a blur, and are left out. */
const MOST = { signals: 400, switches: 400, crossings: 25 };
/** With more than this in view, trains that are not to scale are drawn smaller. */
const CROWD = { trains: 100, pixels: 3.5 };
const REACH_PX = 10;
const ELBOW_ROOM_PX = 12;
/** From this many pixels to a metre, even a station throat has room for everything. */
const CLOSE_UP = 1.5;

/** What stands beside the track in view, of each kind only if there is room to show it. */
export function furniture(network, camera, termini) {
  const view = camera.box;
  const stations = network.stations
    .filter(({ platforms }) => platforms.some((at) => inside(at, view)))
    .sort((a, b) => termini.has(b) - termini.has(a));
  const square = ({ at }) => String(at.map((m) => Math.floor((m * camera.scale) / ELBOW_ROOM_PX)));
  const ifRoom = (kind, wanted = () => true) => {
    const found = network[kind].filter((thing) => inside(thing.at, view) && wanted(thing));
    if (camera.scale >= CLOSE_UP) return found;
    if (found.length > MOST[kind]) return null;
    return found.length <= 1.5 * new Set(found.map(square)).size + 8 ? found : null;
  };
  return {
    signals: ifRoom("signals") ?? ifRoom("signals", (signal) => !signal.generated) ?? [],
    switches: ifRoom("switches") ?? [],
    crossings: ifRoom("crossings") ?? [],
    stations,
    termini,
  };
}

export class Traffic {
  /** The trains as they were drawn last. */
  shapes = [];

  constructor(canvas, camera) {
    Object.assign(this, { canvas, camera, labels: new Labels(camera) });
  }

  /** `chosen` is `{kind, id}`, with any `lines` to mark. `reserved` are boxes that controls cover. */
  draw(scene, shown, chosen, reserved) {
    const { camera } = this,
      { network } = scene;
    const pen = (this.pen = blank(this.canvas, camera.width, camera.height));
    const view = grown(camera.box, 20 / camera.scale);
    const all = [...scene.trains.values()],
      selected = chosen?.kind === "train" && chosen.id;
    for (const train of all) train.colour = livery(train.id);
    const trains = all.filter((train) => overlap(boxOf(train.body), view));
    trains.sort((a, b) => (b.id === selected) - (a.id === selected));
    const width = (this.width = gauges(network, camera)),
      toScale = network.drawn || camera.scale >= 1;
    if (!toScale && trains.length > CROWD.trains) width.train = CROWD.pixels;
    this.shapes = spaced(trains, camera, width.train, (toScale ? 3 : 0.5) * width.train);

    this.#choice(chosen);
    this.#routes(all);
    this.#closures(scene);
    for (const each of shown.switches) this.#switch(each, scene.switches.get(each.id));
    for (const each of shown.signals) this.#signal(each, scene.signals.get(each.id));
    const marked = new Set(scene.frame.deadlocks.flat());
    for (const { train, spine } of this.shapes) {
      const halo = marked.has(train.id) ? INK.red : train.id === selected && train.colour;
      if (halo) stroke(pen, pathOf([spine]), halo, width.train + 12, 0.25);
    }
    this.#crossings(shown.crossings, scene.frame.barriers);
    this.#trains();
    this.#people(scene.people, view);
    this.#hidden(trains.length - this.shapes.length);

    const lamps = shown.signals
      .map((signal) => this.#lamp(signal))
      .map(({ at, radius }) => grown([...at, ...at], radius));
    this.labels.write(pen, {
      network,
      stations: shown.stations,
      termini: shown.termini,
      waiting: scene.frame.platforms,
      shapes: this.shapes,
      width: width.train,
      reserved: [...reserved, ...lamps],
      chosen,
    });
  }

  /**
   * `{kind, id}` of what a pixel is on or near. Working a switch or a signal changes the railway, so
   * a train, a station or a name that the pixel is on comes first, even if one of those is nearer.
   */
  pick(pixel, scene, shown) {
    const { camera, width } = this,
      point = camera.toMap(pixel),
      found = [];
    const offer = (kind, id, pixels, on = -1) => {
      if (pixels < Math.max(REACH_PX, on)) found.push({ kind, id, pixels, on: pixels <= on });
    };
    for (const { train, spine } of this.shapes) {
      const { aside } = spine.length > 1 ? onto(pixel, spine) : ontoSegment(pixel, spine[0], spine[0]);
      offer("train", train.id, aside - width.train / 2, 1);
    }
    for (const { id, platforms } of shown.stations) {
      const pixels = Math.min(...platforms.map((at) => gap(point, at))) * camera.scale;
      offer("station", id, pixels, platformRadius(width) + 3);
    }
    for (const { kind, id, box } of this.labels.written) if (inside(pixel, box)) offer(kind, id, 1, 1);
    for (const { id, at, legs } of shown.switches) {
      // The two switches of a slip share a place, and are told apart by the side of their legs.
      offer("switch", id, gap(point, between(at, legs[0].points.at(-1), 0.01)) * camera.scale);
    }
    for (const signal of shown.signals) offer("signal", signal.id, gap(pixel, this.#lamp(signal).at));
    if (found.length) return found.sort((a, b) => b.on - a.on || a.pixels - b.pixels)[0];
    return scene.network.nearestTrack([point]).aside * camera.scale < REACH_PX
      ? { kind: "track", point }
      : null;
  }

  #traced(polylines) {
    const path = new Path2D();
    for (const points of polylines) this.camera.trace(path, points);
    return path;
  }

  /** A ring round the chosen switch or signal, or a glow along the chosen track or a train's way. */
  #choice(chosen) {
    const { pen, camera, width } = this;
    if (chosen?.kind === "signal" || chosen?.kind === "switch") {
      const at = chosen.kind === "signal" ? this.#lamp(chosen).at : camera.toScreen(chosen.at);
      stroke(pen, disc(new Path2D(), at, 11), INK.amber, 2);
    } else if (chosen?.kind === "train" && chosen.lines) {
      pen.setLineDash([1, 3 + 2 * width.track]);
      stroke(pen, this.#traced(chosen.lines), livery(chosen.id), width.track + 1.5);
      pen.setLineDash([]);
    } else if (chosen?.lines) {
      stroke(pen, this.#traced(chosen.lines), INK.amber, width.track + 8, 0.45);
    }
  }

  /** One stroke for each colour, which is what keeps a thousand trains quick. */
  #routes(trains) {
    this.pen.lineCap = "butt";
    for (const [colour, group] of Map.groupBy(trains, (train) => train.colour)) {
      stroke(this.pen, this.#traced(group.map((train) => train.ahead)), colour, this.width.track + 0.6, 0.8);
    }
  }

  #closures({ closures }) {
    this.pen.setLineDash([5, 4]);
    stroke(this.pen, this.#traced(closures.flatMap(({ lines }) => lines)), INK.red, this.width.track + 2);
    this.pen.setLineDash([]);
    this.pen.lineCap = "round";
  }

  /** The leg that it is set for is bright, and the others have a gap. */
  #switch({ at, legs }, state) {
    if (!state) return;
    const { pen, camera, width } = this;
    const colour = state.locked_by === null ? INK.text : livery(state.locked_by);
    const set = legs.find((leg) => leg.position === state.position);
    const stub = (leg, from, to) => this.#traced([cut(leg.points, from * leg.length, to * leg.length)]);
    if (width.track > 1.5) {
      const others = legs.filter((leg) => leg !== set);
      for (const leg of others) stroke(pen, stub(leg, 0.5, 0.8), INK.ballast, width.track + 1);
    }
    stroke(pen, stub(set, 0, 1), colour, width.track);
    const pivot = disc(new Path2D(), camera.toScreen(at), clamp(width.track * 1.4, 2, 7));
    fill(pen, pivot, state.locked_by === null ? INK.ground : colour);
    stroke(pen, pivot, colour, 1.2);
  }

  /** A signal stands to the right of the trains that it governs, its foot towards them. */
  #lamp({ at, heading }) {
    const [x, y] = this.camera.toScreen(at),
      angle = (heading * Math.PI) / 180;
    const [dx, dy] = [Math.sin(angle), -Math.cos(angle)];
    const radius = clamp(this.width.train * 0.3, 2.2, 6),
      aside = this.width.train / 2 + radius + 1.5;
    const lamp = [x - dy * aside, y + dx * aside];
    return { at: lamp, radius, foot: [lamp[0] - dx * radius * 2.6, lamp[1] - dy * radius * 2.6] };
  }

  #signal(signal, state) {
    if (!state) return;
    const { pen } = this,
      { at, radius, foot } = this.#lamp(signal);
    stroke(pen, pathOf([[foot, at]]), INK.track, 1.2);
    const lamps = disc(new Path2D(), at, radius);
    if (state.aspect === "double_yellow") disc(lamps, foot, radius);
    fill(pen, lamps, INK[state.aspect] ?? INK.amber);
    if (state.held)
      stroke(pen, disc(new Path2D(), at, radius + 2.5), state.cleared_for ? INK.amber : INK.red, 1.2);
  }

  /** Trains are their true length, but never shorter than they are wide. */
  #trains() {
    const { pen, width } = this;
    for (const [colour, group] of Map.groupBy(this.shapes, ({ train }) => train.colour)) {
      const { dots = [], bars = [] } = Object.groupBy(group, ({ spine }) =>
        lengthOf(spine) > 0.01 ? "bars" : "dots",
      );
      if (bars.length) stroke(pen, pathOf(bars.map(({ spine }) => spine)), colour, width.train);
      for (const { spine } of dots) fill(pen, disc(new Path2D(), spine[0], width.train / 2), colour);
    }
    pen.lineCap = "butt";
    for (const shape of this.shapes) {
      const { vehicles } = shape.train;
      if (vehicles && lengthOf(shape.body) > 7 * vehicles.length) this.#vehicles(shape);
    }
    pen.lineCap = "round";
  }

  /** Shade the wagons, and mark the couplings and the windscreen, on the part that is drawn. */
  #vehicles({ train, body, spine }) {
    const { pen } = this,
      wide = this.width.train,
      length = lengthOf(body);
    const [rear, front] = [spine[0], spine.at(-1)].map((point) => onto(point, body).along);
    const shade = (from, to, width, alpha) => {
      [from, to] = [Math.max(from, rear - wide / 2), Math.min(to, front + wide / 2)];
      if (from < to) stroke(pen, pathOf([cut(body, from, to)]), INK.ground, width, alpha);
    };
    for (const { from, to, powered } of train.vehicles) {
      if (!powered) shade(from * length, to * length, wide, 0.28);
      if (to < 1) shade(to * length - 0.7, to * length + 0.7, wide, 1);
    }
    shade(front - 0.25 * wide, front + 0.05 * wide, wide * 0.62, 0.85);
  }

  #crossings(crossings, closed = {}) {
    for (const { id, at } of crossings) {
      const ring = disc(new Path2D(), this.camera.toScreen(at), this.width.train / 2 + 4);
      stroke(this.pen, ring, closed[id] ? INK.red : INK.track, 1.5);
    }
  }

  #people(people, view) {
    const { pen, camera } = this;
    const size = clamp(0.6 * camera.scale, 3, 12);
    pen.fillStyle = INK.person;
    for (const { at } of people.values()) {
      if (!inside(at, view)) continue;
      const [x, y] = camera.toScreen(at);
      pen.fillRect(x - size / 2, y - size / 2, size, size);
    }
  }

  #hidden(trains) {
    if (!trains) return;
    Object.assign(this.pen, { font: font(11), textAlign: "left", fillStyle: INK.quiet });
    this.pen.fillText(`Zoom in for ${count(trains, "more train")}`, 16, this.camera.height - 34);
  }
}

/** Polylines in pixels as a path. */
function pathOf(polylines) {
  const path = new Path2D();
  for (const points of polylines) {
    path.moveTo(...points[0]);
    for (const point of points) path.lineTo(...point);
  }
  return path;
}
