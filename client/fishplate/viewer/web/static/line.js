// The line that a time–distance diagram is about: a track, and straight on from both of its ends.

import { boxOf, gap, grown, ontoSegment } from "./polyline.js";

const CANDIDATES = 200;
/** How far aside of the line a train still counts as on it, so as to take in loops. */
const BESIDE = { metres: 30, cells: 2.2 };

export class Line {
  #squares = new Map();

  constructor(network, ways) {
    this.tracks = ways.map((way) => network.tracks[way >> 1]);
    this.length = lengthOfWays(network, ways);
    this.reach = network.drawn ? BESIDE.cells * network.cell : BESIDE.metres;
    this.pitch = Math.max(4 * this.reach, this.length / 200);
    let run = 0;
    ways.forEach((way, index) => {
      const track = this.tracks[index], points = network.pointsOf(way);
      const gaps = points.slice(1).map((b, i) => gap(points[i], b));
      const stretch = track.length / (gaps.reduce((sum, each) => sum + each) || 1);
      gaps.forEach((length, i) => {
        this.#index({ a: points[i], b: points[i + 1], start: run, stretch });
        run += length * stretch;
      });
    });
    this.stations = network.stations.flatMap(({ name, platforms }) => {
      const along = platforms.map((at) => this.along(at)).find((metres) => metres >= 0);
      return along === undefined ? [] : [{ name, along }];
    });
  }

  static through(network, track) {
    return new Line(network, straightOn(network, track));
  }

  /** The longest of those through the longest tracks, but rather a ring than a ring with a tail. */
  static longest(network) {
    const { tracks } = network;
    const lines = [...tracks.keys()]
      .sort((a, b) => tracks[b].length - tracks[a].length)
      .slice(0, CANDIDATES)
      .map((track) => straightOn(network, track));
    const worth = (ways) => {
      const [before, after] = [ways[0] ^ 1, ways.at(-1)].map((way) => network.joins[way][0]);
      const plain = after === ways[0] || (before ?? after) === undefined;
      return lengthOfWays(network, ways) * (plain ? 1 : 0.5);
    };
    return new Line(network, lines.reduce((a, b) => (worth(b) > worth(a) ? b : a)));
  }

  /** How many metres along the line a point is, or NaN if it is not on it. */
  along(point) {
    let metres = NaN, least = this.reach;
    const key = this.#key(...point.map((value) => Math.floor(value / this.pitch)));
    for (const { a, b, start, stretch } of this.#squares.get(key) ?? []) {
      const { along, aside } = ontoSegment(point, a, b);
      if (aside < least) [metres, least] = [start + along * stretch, aside];
    }
    return metres;
  }

  #index(segment) {
    const box = grown(boxOf([segment.a, segment.b]), this.reach);
    const [west, north, east, south] = box.map((value) => Math.floor(value / this.pitch));
    for (let x = west; x <= Math.min(east, west + 500); x++) {
      for (let y = north; y <= Math.min(south, north + 500); y++) {
        const key = this.#key(x, y);
        if (!this.#squares.get(key)?.push(segment)) this.#squares.set(key, [segment]);
      }
    }
  }

  #key(x, y) {
    return x * 1e6 + y;
  }
}

function lengthOfWays({ tracks }, ways) {
  return ways.reduce((sum, way) => sum + tracks[way >> 1].length, 0);
}

/** The ways of the line through a track. */
function straightOn({ joins }, track) {
  const used = new Set([track]);
  const from = (way) => {
    const ways = [];
    while ((way = joins[way][0]) !== undefined && !used.has(way >> 1)) {
      used.add(way >> 1);
      ways.push(way);
    }
    return ways;
  };
  const ahead = from(2 * track), behind = from(2 * track + 1);
  return [...behind.reverse().map((way) => way ^ 1), 2 * track, ...ahead];
}
