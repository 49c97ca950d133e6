// The line that a time–distance diagram is about, and how far along it a point of track is.

import { Grid } from "./grid.js";
import { between, boxOf, gap, grown, ontoSegment, overlap } from "./polyline.js";

const CANDIDATES = 200;
/** How far aside of the line a loop or a parallel track may lie. */
const BESIDE = { metres: 50, cells: 2.2 };
/** A track that crosses the line gets less far along it than this part of its own length. */
const ALONGSIDE = 0.6;
/** A track that goes elsewhere counts where it runs beside the line for this many reaches. */
const LEAST_REACHES = 4;
const ON_TRACK_M = 1;
/** Along the line, a train on a track beside it may get this much further than it has run. */
const STRETCH = 1.25;

export class Line {
  #pieces;

  constructor(network, ways) {
    this.tracks = ways.map((way) => network.tracks[way >> 1]);
    this.length = lengthOfWays(network, ways);
    this.ring = network.joins[ways.at(-1)].includes(ways[0]);
    this.reach = network.drawn ? BESIDE.cells * network.cell : BESIDE.metres;
    this.slack = network.drawn ? network.cell / 2 : ON_TRACK_M;
    this.#pieces = new Grid(4 * this.reach);
    let run = 0;
    for (const way of ways) {
      const { length } = network.tracks[way >> 1],
        pieces = this.#inPieces(network.pointsOf(way));
      const size = ({ a, b }) => (network.drawn ? 1 : gap(a, b)); // a drawing's cells all count alike
      const stretch = length / pieces.reduce((sum, piece) => sum + size(piece), 0);
      for (const piece of pieces) this.#add({ ...piece, from: run, to: (run += size(piece) * stretch) });
    }
    const own = new Set(this.tracks);
    const box = grown(boxOf(this.tracks.flatMap((track) => track.points)), this.reach);
    const others = network.tracks.filter((track) => !own.has(track) && overlap(track.box, box));
    for (const piece of others.flatMap((track) => this.#alongside(track))) this.#add(piece);
    this.stations = network.stations
      .map((station) => {
        const places = station.platforms.map((at) => this.along(at)).filter((metres) => metres >= 0);
        return { station, along: places.sort((a, b) => a - b)[places.length >> 1] };
      })
      .filter(({ along }) => along >= 0)
      .sort((a, b) => a.along - b.along);
  }

  /** The line that keeps to some points of track for as long as it can, and then goes straight on. */
  static following(network, points) {
    const { index } = network.nearestTrack([between(points[0], points[1], 0.5)]);
    const wanted = new Set(points.map(String));
    return new Line(
      network,
      through(network, index, (way) => wanted.has(String(network.pointsOf(way)[1]))),
    );
  }

  /** The longest of those through the longest tracks, but rather a ring than a ring with a tail. */
  static longest(network) {
    const { tracks } = network;
    const lines = [...tracks.keys()]
      .sort((a, b) => tracks[b].length - tracks[a].length)
      .slice(0, CANDIDATES)
      .map((track) => through(network, track, () => true));
    const worth = (ways) => {
      const [before, after] = [ways[0] ^ 1, ways.at(-1)].map((way) => network.joins[way][0]);
      const plain = after === ways[0] || (before ?? after) === undefined;
      return lengthOfWays(network, ways) * (plain ? 1 : 0.5);
    };
    return new Line(
      network,
      lines.reduce((a, b) => (worth(b) > worth(a) ? b : a)),
    );
  }

  /** The stations at its two ends. A ring has none. */
  get termini() {
    const ends = this.ring || !this.stations.length ? [] : [this.stations[0], this.stations.at(-1)];
    return new Set(ends.map(({ station }) => station));
  }

  /** How many metres along the line a point is, or NaN unless it is on it or on a track beside it. */
  along(point, least = ON_TRACK_M) {
    let metres = NaN;
    for (const { a, b, from, to } of this.#pieces.at(point)) {
      const { along, aside } = ontoSegment(point, a, b);
      if (aside < least) [metres, least] = [from + ((to - from) * along) / gap(a, b), aside];
    }
    return this.ring && (metres < 0 || metres > this.length) ? (metres + this.length) % this.length : metres;
  }

  /** The metres from one place on the line to another, or NaN if a `run` of some metres is too short for that. */
  moved(from, to, run) {
    const metres = this.#onwards(from, to);
    return Math.abs(metres) <= STRETCH * run + this.slack ? metres : NaN;
  }

  /** The metres from one place on the line to another, on a ring by the shorter way round. */
  #onwards(from, to) {
    return to - from - (this.ring ? Math.round((to - from) / this.length) * this.length : 0);
  }

  #add(piece) {
    this.#pieces.add(piece, grown(boxOf([piece.a, piece.b]), this.reach));
  }

  #inPieces(points) {
    return points.slice(1).flatMap((b, i) => {
      const count = Math.ceil(gap(points[i], b) / (2 * this.reach));
      const at = (n) => between(points[i], b, n / count);
      return Array.from({ length: count }, (_, n) => ({ a: at(n), b: at(n + 1) }));
    });
  }

  /** The pieces of a track that run beside the line, each with how far along that its ends are. */
  #alongside(track) {
    const pieces = this.#inPieces(track.points),
      stretches = [[]];
    for (const { a, b } of pieces) {
      const from = this.along(a, this.reach),
        to = from + this.#onwards(from, this.along(b, this.reach));
      if (Math.abs(to - from) <= 2 * gap(a, b)) stretches.at(-1).push({ a, b, from, to });
      else if (stretches.at(-1).length) stretches.push([]);
    }
    const counts = (stretch) => {
      const length = stretch.reduce((sum, { a, b }) => sum + gap(a, b), 0);
      const gained = stretch.reduce((sum, { from, to }) => sum + Math.abs(to - from), 0);
      const long = stretch.length === pieces.length || length >= LEAST_REACHES * this.reach;
      return long && gained >= ALONGSIDE * length;
    };
    return stretches.filter(counts).flat();
  }
}

function lengthOfWays({ tracks }, ways) {
  return ways.reduce((sum, way) => sum + tracks[way >> 1].length, 0);
}

/**
 * The ways of the line through a track, from its northern or western end. At a switch it takes the
 * first leg that is `wanted`, or else the straight one.
 */
function through(network, track, wanted) {
  const used = new Set([track]),
    next = (way) => network.joins[way].find(wanted) ?? network.joins[way][0];
  const from = (way) => {
    const ways = [];
    while ((way = next(way)) !== undefined && !used.has(way >> 1)) {
      used.add(way >> 1);
      ways.push(way);
    }
    return ways;
  };
  const backwards = (ways) => ways.toReversed().map((way) => way ^ 1);
  const ahead = from(2 * track),
    ways = [...backwards(from(2 * track + 1)), 2 * track, ...ahead];
  const [[x0, y0], [x1, y1]] = [network.pointsOf(ways[0])[0], network.pointsOf(ways.at(-1)).at(-1)];
  return x0 + y0 > x1 + y1 ? backwards(ways) : ways;
}
