// Finding the things that are near a place, among many.

export class Grid {
  #squares = new Map();

  constructor(pitch) {
    this.pitch = pitch;
  }

  add(thing, box) {
    this.#eachSquare(box, (key) => {
      if (!this.#squares.get(key)?.push(thing)) this.#squares.set(key, [thing]);
    });
  }

  /** The things whose boxes may hold a point. */
  at([x, y]) {
    return this.#squares.get(keyOf(Math.floor(x / this.pitch), Math.floor(y / this.pitch))) ?? [];
  }

  /** The things whose boxes may overlap a box. */
  within(box) {
    const found = new Set();
    this.#eachSquare(box, (key) => this.#squares.get(key)?.forEach((thing) => found.add(thing)));
    return [...found];
  }

  #eachSquare(box, visit) {
    const [west, north, east, south] = box.map((value) => Math.floor(value / this.pitch));
    for (let x = west; x <= east; x++) for (let y = north; y <= south; y++) visit(keyOf(x, y));
  }
}

const keyOf = (x, y) => x * 1e7 + y;
