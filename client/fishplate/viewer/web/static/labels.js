// The names on the map. None covers a train or another name, and those of stations keep off the track.

import { nameOf } from "./fleet.js";
import { INK, clamp, font, shorten } from "./look.js";
import { boxOf, cut, grown, lengthOf, overlap } from "./polyline.js";

const MOST = { stations: 30, tried: 150, trains: 60 };
/** With no more stations than this in view, each is named wherever there is room. */
const FEW_STATIONS = 12;
const CELL_PX = 4;
const HALF_HEIGHT_PX = 7;
/** Stations' names are kept this far apart. */
const ELBOW_ROOM_PX = 8;
/** Only the best few places are tried, so that along a line stations keep to one side and leave trains the other. */
const PLACES_TRIED = 2;
/** Where a name may stand from its station, best first. */
const SIDES = [
  [0, -1],
  [0, 1],
  [1, 0],
  [1, -1],
  [1, 1],
  [-1, 0],
  [-1, -1],
  [-1, 1],
];

/** Which parts of the screen are taken. */
class Cover {
  constructor({ width, height }) {
    [this.columns, this.rows] = [width, height].map((pixels) => Math.ceil(pixels / CELL_PX));
    this.cells = new Uint8Array(this.columns * this.rows);
    this.view = [0, 0, width, height];
  }

  take(box) {
    this.#eachRow(box, (from, to) => this.cells.fill(1, from, to));
  }

  /** Take all that is within `radius` of a polyline. */
  takeAlong(points, radius) {
    for (let i = Math.min(1, points.length - 1); i < points.length; i++) {
      const [x0, y0] = points[i - 1] ?? points[0],
        [x1, y1] = points[i];
      const [from, to] = partInside([x0, y0], [x1, y1], grown(this.view, radius));
      const step = CELL_PX / (Math.hypot(x1 - x0, y1 - y0) || 1);
      for (let part = from; from <= to && part < to + step; part += step) {
        const x = x0 + (x1 - x0) * Math.min(part, to),
          y = y0 + (y1 - y0) * Math.min(part, to);
        this.take([x - radius, y - radius, x + radius, y + radius]);
      }
    }
  }

  /** How many cells of a box are taken. */
  count(box) {
    let taken = 0;
    this.#eachRow(box, (from, to) => {
      for (let cell = from; cell < to; cell++) taken += this.cells[cell];
    });
    return taken;
  }

  #eachRow([west, north, east, south], visit) {
    const from = Math.max(Math.floor(west / CELL_PX), 0),
      to = Math.min(Math.ceil(east / CELL_PX), this.columns);
    const end = from < to ? Math.min(Math.ceil(south / CELL_PX), this.rows) : 0;
    for (let row = Math.max(Math.floor(north / CELL_PX), 0); row < end; row++) {
      visit(row * this.columns + from, row * this.columns + to);
    }
  }
}

/** From what part of the way from a to b, and up to what part, it is inside a box. */
function partInside(a, b, box) {
  let [from, to] = [0, 1];
  for (const i of [0, 1]) {
    const [low, high] = [box[i], box[i + 2]].map((edge) => (edge - a[i]) / (b[i] - a[i] || 1e-9));
    [from, to] = [Math.max(from, Math.min(low, high)), Math.min(to, Math.max(low, high))];
  }
  return [from, to];
}

export class Labels {
  /** The names that were written last: `{kind, id, text, box}`. */
  written = [];
  #tracks = null;
  #places = new Map();

  constructor(camera) {
    this.camera = camera;
  }

  /** Note that the camera or the network has changed. */
  forget() {
    this.#tracks = null;
    this.#places.clear();
  }

  /** `reserved` are boxes that names must leave free, and `chosen` is named first. */
  write(pen, { network, stations, termini, waiting, shapes, width, reserved, chosen }) {
    Object.assign(this, { pen, written: [], taken: new Cover(this.camera) });
    for (const box of reserved) this.taken.take(box);
    for (const { spine } of shapes) this.taken.takeAlong(spine, width / 2 + 1);
    const isChosen = (kind, id) => chosen?.kind === kind && chosen.id === id;
    const own = shapes.filter(({ train }) => isChosen("train", train.id));

    pen.textAlign = "center";
    for (const shape of own) this.#trainName(shape, width);
    pen.font = font(12);
    const ranked = stations.toSorted((a, b) => isChosen("station", b.id) - isChosen("station", a.id));
    for (const station of ranked.slice(0, MOST.tried)) {
      if (this.written.length - own.length >= MOST.stations) break;
      const people = station.ids.reduce((sum, id) => sum + (waiting[id] > 0 ? waiting[id] : 0), 0);
      const text = shorten(station.label) + (people ? ` · ${people} waiting` : "");
      const mine = isChosen("station", station.id),
        needed = mine || termini.has(station) || stations.length <= FEW_STATIONS;
      const boxes = this.#placesFor(network, station, text, width).slice(
        0,
        needed ? undefined : PLACES_TRIED,
      );
      this.#label(
        { kind: "station", id: station.id, text },
        boxes,
        mine ? INK.amber : INK.text,
        ELBOW_ROOM_PX,
      );
    }
    const others = shapes.length <= MOST.trains ? shapes.filter((shape) => !own.includes(shape)) : [];
    for (const shape of others) this.#trainName(shape, width);
  }

  /** Boxes round a station, from the one with the least track under it on. */
  #placesFor(network, station, text, width) {
    const { camera } = this,
      known = this.#places.get(station);
    if (known?.text === text) return known.boxes;
    if (!this.#tracks) {
      this.#tracks = new Cover(camera);
      for (const { points } of network.tracks.filter(({ box }) => overlap(box, camera.box))) {
        this.#tracks.takeAlong(
          points.map((point) => camera.toScreen(point)),
          width / 2,
        );
      }
    }
    const [west, north, east, south] = boxOf(station.platforms.map((at) => camera.toScreen(at)));
    const half = this.pen.measureText(text).width / 2 + 2;
    const places = SIDES.map(([right, down]) => {
      const clear = width / 2 + (right && down ? 3 : down ? 7 : 12);
      const x = (west + east) / 2 + right * ((east - west) / 2 + clear + half);
      const y = (north + south) / 2 + down * ((south - north) / 2 + clear + HALF_HEIGHT_PX);
      return around([right ? x : clamp(x, half, camera.width - half), y], half);
    });
    const scored = places.filter((box) => within(box, camera)).map((box) => [this.#tracks.count(box), box]);
    scored.sort((a, b) => a[0] - b[0]);
    this.#places.set(station, { text, boxes: scored.map(([, box]) => box) });
    return this.#places.get(station).boxes;
  }

  #trainName({ train, body }, width) {
    this.pen.font = font(11, "bold");
    const text = shorten(nameOf(train.id)),
      half = this.pen.measureText(text).width / 2 + 2;
    const middle = lengthOf(body) / 2,
      [x, y] = cut(body, middle, middle)[0];
    const [dx, dy] = [0, 1].map((i) => body.at(-1)[i] - body[0][i]),
      chord = Math.hypot(dx, dy) || 1;
    const boxes = [5, -5, 10, -10].map((clear) => {
      const [side, off] = [Math.sign(clear), width / 2 + Math.abs(clear)];
      const [across, down] = [(side * dy) / chord, (-side * dx) / chord];
      const far = off + Math.abs(across) * half + Math.abs(down) * HALF_HEIGHT_PX;
      return around([x + across * far, y + down * far], half);
    });
    const beside = SIDES.map(([right, down]) => [
      x + right * (width + half + 2),
      y + down * (width + HALF_HEIGHT_PX + 2),
    ]);
    boxes.push(...beside.map((at) => around(at, half)));
    this.#label({ kind: "train", id: train.id, text }, boxes, train.colour, 0);
  }

  /** Write a name in the first of some boxes that is wholly in view and free. */
  #label(label, boxes, colour, margin) {
    const { pen, camera, taken, written } = this;
    const suits = (box) =>
      within(box, camera) &&
      !(
        margin && written.some((other) => other.kind === "station" && overlap(grown(box, margin), other.box))
      ) &&
      !taken.count(box);
    const box = boxes.find(suits);
    if (!box) return;
    taken.take(box);
    written.push({ ...label, box });
    const at = [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];
    Object.assign(pen, { strokeStyle: INK.ground, lineWidth: 3, fillStyle: colour });
    pen.strokeText(label.text, ...at);
    pen.fillText(label.text, ...at);
  }
}

const within = (box, { width, height }) => box[0] >= 0 && box[1] >= 0 && box[2] <= width && box[3] <= height;
const around = ([x, y], half) => [x - half, y - HALF_HEIGHT_PX, x + half, y + HALF_HEIGHT_PX];
