// What moves or changes on the map, drawn over the backdrop, and what is under the pointer.

import { disc, fill, gauges, stroke } from "./backdrop.js";
import { INK, blank, clamp, font, livery, shorten } from "./look.js";
import { between, boxOf, cut, gap, grown, inside, lengthOf, onto, overlap } from "./polyline.js";

/** With more than this in view, they would only be a blur, and are left out. */
const MOST = { signals: 400, switches: 400, crossings: 25, trainNames: 60, stationNames: 30 };
const REACH_PX = 10;
const ELBOW_ROOM_PX = 12;
/** From this many pixels to a metre, even a station throat has room for everything. */
const CLOSE_UP = 1.5;

/** What stands beside the track in view, of each kind only if there is room to show it. */
export function furniture(network, camera) {
  const view = camera.box;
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
    stations: network.stations.filter(({ platforms }) => inside(platforms[0], view)),
  };
}

export class Traffic {
  constructor(canvas, camera) {
    Object.assign(this, { canvas, camera });
  }

  draw(scene, shown, selected) {
    const { camera } = this;
    this.pen = blank(this.canvas, camera.width, camera.height);
    this.width = gauges(scene.network, camera);
    const view = grown(camera.box, 20 / camera.scale);
    const all = [...scene.trains.values()];
    const trains = all.filter((train) => overlap(boxOf(train.body), view));

    this.#routes(all);
    this.#closures(scene);
    for (const each of shown.switches) this.#switch(each, scene.switches.get(each.id));
    for (const each of shown.signals) this.#signal(each, scene.signals.get(each.id));
    const marked = new Set(scene.frame.deadlocks.flat());
    for (const train of trains) {
      if (marked.has(train.id)) this.#halo(train, INK.red);
      else if (train.id === selected) this.#halo(train, train.colour);
    }
    this.#trains(trains);
    this.#crossings(shown.crossings, scene.frame.barriers);
    this.#people(scene.people, view);

    const taken = [];
    const named = trains.length <= MOST.trainNames ? trains : trains.filter((t) => t.id === selected);
    this.#stationNames(shown.stations, scene.frame.platforms, taken);
    for (const train of named) this.#trainName(train, taken);
  }

  /** `{kind, id}` of the train, switch or signal that is nearest to a pixel, if any is near. */
  pick(pixel, scene, shown) {
    const { camera } = this, point = camera.toMap(pixel);
    let best = null, least = REACH_PX;
    const offer = (kind, id, pixels) => {
      if (pixels < least) [best, least] = [{ kind, id }, pixels];
    };
    for (const { id, body } of scene.trains.values()) {
      offer("train", id, onto(point, body).aside * camera.scale - this.width.train / 2);
    }
    for (const { id, at, legs } of shown.switches) {
      // The two switches of a slip share a place, and are told apart by the side of their legs.
      offer("switch", id, gap(point, between(at, legs[0].points.at(-1), 0.01)) * camera.scale);
    }
    for (const signal of shown.signals) offer("signal", signal.id, gap(pixel, this.#lamp(signal).at));
    return best;
  }

  #traced(polylines) {
    const path = new Path2D();
    for (const points of polylines) this.camera.trace(path, points);
    return path;
  }

  /** One stroke for each colour, which is what keeps a thousand trains quick. */
  #inLiveries(trains, shape, width, alpha) {
    for (const [colour, group] of Map.groupBy(trains, (train) => train.colour)) {
      stroke(this.pen, this.#traced(group.map(shape)), colour, width, alpha);
    }
  }

  #routes(trains) {
    this.pen.lineCap = "butt";
    this.#inLiveries(trains, (train) => train.ahead, this.width.track + 0.6, 0.8);
  }

  #closures({ closures }) {
    this.pen.setLineDash([5, 4]);
    stroke(this.pen, this.#traced(closures), INK.red, this.width.track + 2);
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
    const [x, y] = this.camera.toScreen(at), angle = (heading * Math.PI) / 180;
    const [dx, dy] = [Math.sin(angle), -Math.cos(angle)];
    const radius = clamp(this.width.train * 0.3, 2.2, 6), aside = this.width.train / 2 + radius + 1.5;
    const lamp = [x - dy * aside, y + dx * aside];
    return { at: lamp, radius, foot: [lamp[0] - dx * radius * 2.6, lamp[1] - dy * radius * 2.6] };
  }

  #signal(signal, state) {
    if (!state) return;
    const { pen } = this, { at, radius, foot } = this.#lamp(signal), post = new Path2D();
    post.moveTo(...foot);
    post.lineTo(...at);
    stroke(pen, post, INK.track, 1.2);
    fill(pen, disc(new Path2D(), at, radius), INK[state.aspect]);
    if (state.held) stroke(pen, disc(new Path2D(), at, radius + 2.5), INK.red, 1.2);
  }

  #halo({ body }, colour) {
    stroke(this.pen, this.#traced([body]), colour, this.width.train + 12, 0.25);
  }

  /** Trains are their true length, but never shorter than they are wide. */
  #trains(trains) {
    const { pen, camera, width } = this;
    const { dots = [], bars = [], formed = [] } = Object.groupBy(trains, ({ length, vehicles }) => {
      const pixels = length * camera.scale;
      if (pixels <= width.train) return "dots";
      return vehicles && pixels > 7 * vehicles.length ? "formed" : "bars";
    });
    pen.lineCap = "butt";
    for (const [colour, group] of Map.groupBy(dots, (train) => train.colour)) {
      pen.fillStyle = colour;
      for (const { body } of group) {
        const [x, y] = camera.toScreen(body.at(-1));
        pen.beginPath();
        pen.arc(x, y, width.train / 2, 0, 2 * Math.PI);
        pen.fill();
      }
    }
    this.#inLiveries(bars, (train) => train.body, width.train, 1);
    for (const train of formed) this.#vehicles(train);
    pen.lineCap = "round";
  }

  #vehicles({ body, vehicles, colour }) {
    const { pen, camera, width } = this;
    const length = lengthOf(body), coupling = 0.7 / camera.scale;
    stroke(pen, this.#traced([body]), INK.ground, width.train + 2);
    for (const { from, to, powered } of vehicles) {
      const shape = this.#traced([cut(body, from * length + coupling, to * length - coupling)]);
      stroke(pen, shape, colour, width.train, powered ? 1 : 0.72);
    }
    const nose = (0.75 * width.train) / camera.scale;
    const windscreen = this.#traced([cut(body, length - nose, length - nose * 0.55)]);
    stroke(pen, windscreen, INK.ground, width.train * 0.62, 0.85);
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

  #stationNames(stations, waiting, taken) {
    Object.assign(this.pen, { font: font(12), textAlign: "center" });
    let room = MOST.stationNames;
    for (const { id, name, platforms } of stations.slice(0, 10 * room)) {
      const [west, north, east] = boxOf(platforms.map((at) => this.camera.toScreen(at)));
      const text = shorten(name) + (waiting[id] > 0 ? ` · ${waiting[id]} waiting` : "");
      const at = [(west + east) / 2, north - this.width.train / 2 - 14];
      if (this.#label(text, at, INK.text, taken, 14) && !--room) return;
    }
  }

  #trainName({ id, body, colour }, taken) {
    Object.assign(this.pen, { font: font(11, "bold"), textAlign: "center" });
    const text = shorten(id), half = lengthOf(body) / 2;
    const [x, y] = this.camera.toScreen(cut(body, half, half)[0]);
    const [dx, dy] = [0, 1].map((i) => body.at(-1)[i] - body[0][i]), chord = Math.hypot(dx, dy) || 1;
    const clear = this.width.train / 2 + 11, wide = clear + this.pen.measureText(text).width / 2 - 4;
    const [across, down] = [(dy / chord) * wide, (-dx / chord) * clear];
    if (!this.#label(text, [x + across, y + down], colour, taken, 0)) {
      this.#label(text, [x - across, y - down], colour, taken, 0);
    }
  }

  /** Write a name, unless it would come within `margin` of another. */
  #label(text, [x, y], colour, taken, margin) {
    const { pen } = this, half = pen.measureText(text).width / 2;
    const box = [x - half - 2, y - 7, x + half + 2, y + 7];
    if (taken.some((other) => overlap(grown(box, margin), other))) return false;
    taken.push(box);
    Object.assign(pen, { strokeStyle: INK.ground, lineWidth: 4, fillStyle: colour });
    pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
    return true;
  }
}
