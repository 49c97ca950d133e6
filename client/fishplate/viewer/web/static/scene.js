// The newest frame, and the glide towards it from what was on the screen when it came.
//
// A train glides along the track that it held in the frame before, so it keeps to curves and is
// never shown anywhere that it has not been.

import { clamp } from "./look.js";
import { between, cut, lengthOf, onto } from "./polyline.js";
import { closedStretches } from "./stretches.js";

const ON_TRACK_M = 0.5;
const LONGEST_GLIDE_MS = 1000;
/** A glide lasts a little longer than frames are apart, so that a late one causes no stutter. */
const SLACK = 1.2;

export class Scene {
  trains = new Map();
  people = new Map();
  switches = new Map();
  signals = new Map();
  closures = [];
  frame = null;
  #cameAt = -Infinity;
  #apart = 100;
  /** How much of the glide is done. */
  #part = 1;

  constructor(network) {
    this.network = network;
  }

  take(frame, now) {
    const { place } = this.network;
    const trains = frame.ids.map((id, row) => [id, this.#train(id, frame, row)]);
    const { ids, x, y } = frame.people;
    const people = ids.map((id, row) => {
      const to = place([x[row], y[row]]);
      return [id, { from: this.people.get(id)?.at ?? to, to }];
    });
    const byId = (states = []) => new Map(states.map((state) => [state.id, state]));
    this.trains = new Map(trains);
    this.people = new Map(people);
    this.switches = byId(frame.switches);
    this.signals = byId(frame.signals);
    if (String(frame.closures) !== String(this.frame?.closures ?? [])) {
      this.closures = closedStretches(this.network, frame.closures.map((points) => points.map(place)));
    }
    this.frame = frame;
    if (now - this.#cameAt < LONGEST_GLIDE_MS) this.#apart += (now - this.#cameAt - this.#apart) / 4;
    this.#cameAt = now;
    this.#part = null;
    this.glide(now);
  }

  /** Set each train's `body` and `ahead`, and each person's `at`. False if nothing has moved. */
  glide(now) {
    if (this.#part === 1) return false;
    const part = (this.#part = clamp((now - this.#cameAt) / (SLACK * this.#apart), 0, 1));
    for (const train of this.trains.values()) {
      const { trail, end, length, oldLength } = train;
      train.rear = (end - length) * part;
      const front = train.rear + oldLength + (length - oldLength) * part;
      train.body = cut(trail, train.rear, front);
      train.ahead = cut(trail, front, end).concat(train.route);
    }
    for (const person of this.people.values()) person.at = between(person.from, person.to, part);
    return true;
  }

  /** `trail` runs from where its rear is shown now to where its front is in the frame. */
  #train(id, frame, row) {
    const { place } = this.network;
    const body = frame.body[row].map(place).reverse();
    const length = lengthOf(body);
    const train = {
      id,
      speed: frame.speed[row],
      odometer: frame.odometer[row],
      route: frame.route[row].map(place),
      vehicles: frame.vehicles && this.#vehicles(frame.vehicles[row], body, length),
      trail: body,
      end: length,
      length,
      oldLength: length,
    };
    const old = this.trains.get(id);
    if (old) {
      const held = old.trail.concat(old.route);
      const { along, aside } = onto(body[0], held);
      const moved = along - (old.end - old.length), run = train.odometer - old.odometer;
      // Otherwise it has turned, split or been put elsewhere. A drawing's diagonals are stretched.
      if (aside < ON_TRACK_M && Math.abs(moved - run) < run / 2 + ON_TRACK_M) {
        train.trail = cut(held, old.rear, along).concat(body);
        train.end = lengthOf(train.trail);
        train.oldLength = lengthOf(old.body);
      }
    }
    return train;
  }

  /** Where each vehicle starts and ends, as parts of the length from the rear. */
  #vehicles(middles, body, length) {
    let to = 1;
    return middles.map(([x, y, powered], index) => {
      const from = this.network.drawn
        ? 1 - (index + 1) / middles.length
        : (2 * onto(this.network.place([x, y]), body).along) / length - to;
      const vehicle = { from, to, powered };
      to = from;
      return vehicle;
    });
  }
}
