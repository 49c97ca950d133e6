// Reading something again when it may have changed, without taking much of the server's time.

import { complain } from "./dom.js";

/** After a read, it rests for this many times as long as the read took. */
const REST = 8;
const LONGEST_REST_MS = 5000;

export class Refresher {
  #timer = null;
  #busy = false;
  #wanted = false;
  #urgent = false;
  #restUntil = 0;

  constructor(read, leastRestMs) {
    Object.assign(this, { read, leastRestMs });
  }

  /** Read when it has rested. */
  soon() {
    this.#wanted = true;
    if (this.#busy) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#run(), this.#urgent ? 0 : this.#restUntil - performance.now());
  }

  /** Read without a rest, since the user waits for it. */
  now() {
    this.#urgent = true;
    this.soon();
  }

  async #run() {
    const began = performance.now();
    this.#busy = true;
    this.#wanted = this.#urgent = false;
    try {
      await this.read();
    } catch (error) {
      if (error.code !== "disconnected") complain(error);
    }
    const ended = performance.now();
    this.#restUntil = ended + Math.max(Math.min(REST * (ended - began), LONGEST_REST_MS), this.leastRestMs);
    this.#busy = false;
    if (this.#wanted) this.soon();
  }
}
