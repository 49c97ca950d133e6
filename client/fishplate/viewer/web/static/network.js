// The answer to getNetwork, with every kind of coordinates turned into metres.

import { boxOf, cut, gap, lengthOf, onto } from "./polyline.js";

const METRES_PER_DEGREE = 111195;
/** How much of each leg is drawn as part of a switch. */
const LEG_M = 25;
/** A feed has a stop for each direction or platform. Those of one name this near are one station. */
const SAME_STATION_M = 1000;

export class Network {
  constructor(info) {
    this.drawn = info.kind === "drawing";
    this.cell = info.cell;
    this.joins = info.joins;
    const [sx, sy] = (this.unit = metresPerUnit(info));
    const place = (this.place = ([x, y]) => [x * sx, y * sy]);
    const located = (thing) => ({ ...thing, at: place(thing.at) });
    const laid = (way) => {
      const points = way.points.map(place);
      return { ...way, points, box: boxOf(points) };
    };
    this.tracks = info.tracks.map(laid);
    this.footpaths = info.footpaths.map(laid);
    this.signals = info.signals.map(located);
    this.signs = info.signs.map(located);
    this.crossings = info.crossings.map(located);
    this.switches = info.switches.map((each) => ({
      ...located(each),
      legs: Object.keys(each.legs).map((position, index) => {
        const whole = [place(each.at), ...this.pointsOf(info.joins[each.toe ^ 1][index])];
        const points = cut(whole, 0, this.drawn ? 1.3 * this.cell : LEG_M);
        return { position, points, length: lengthOf(points) };
      }),
    }));
    this.stations = merged(info, place).sort((a, b) => b.importance - a.importance);
    label(this.stations);
    const corners = ({ box }) => [box.slice(0, 2), box.slice(2)];
    this.box = boxOf([...this.tracks, ...this.footpaths].flatMap(corners));
  }

  /** Way 2t runs along track t, and 2t + 1 against it. */
  pointsOf(way) {
    const { points } = this.tracks[way >> 1];
    return way & 1 ? points.toReversed() : points;
  }

  /** The track that lies nearest to all of some points, with its `index` and how far `aside` it is. */
  nearestTrack(points) {
    let best = { aside: Infinity };
    this.tracks.forEach((track, index) => {
      const [x, y] = points[0],
        [west, north, east, south] = track.box;
      if (Math.max(west - x, x - east, north - y, y - south) >= best.aside) return;
      const aside = Math.max(...points.map((point) => onto(point, track.points).aside));
      if (aside < best.aside) best = { track, index, aside };
    });
    return best;
  }

  /** The offset that commands take for a point so far along a track as it is drawn. */
  offsetOn({ points, length }, along) {
    if (!this.drawn) return Math.min((along / lengthOf(points)) * length, length);
    return ((cut(points, 0, along).length - 1.5) / (points.length - 1)) * length; // all cells count alike
  }

  /** The station nearest to a point, if there is any. */
  nearestStation(point) {
    const away = ({ platforms }) => Math.min(...platforms.map((at) => gap(at, point)));
    return this.stations.reduce((a, b) => (away(b) < away(a) ? b : a), this.stations[0]);
  }

  /** A box in metres as a region in the server's coordinates. */
  region([west, north, east, south]) {
    const [sx, sy] = this.unit;
    return boxOf([
      [west / sx, north / sy],
      [east / sx, south / sy],
    ]);
  }
}

/** Stations rank by the calls that are due at them, and then by their platforms. */
function merged({ stations: stops, calls }, place) {
  const callsAt = new Map(Object.entries(calls));
  return [...Map.groupBy(stops, ({ name }) => name)].flatMap(([name, alike]) => {
    const stations = [];
    for (const stop of alike) {
      const platforms = stop.platforms.map(place);
      let station = stations.find((each) => gap(each.platforms[0], platforms[0]) < SAME_STATION_M);
      if (!station) stations.push((station = { id: stop.id, name, ids: [], platforms: [], importance: 0 }));
      station.ids.push(stop.id);
      station.platforms.push(...platforms);
      station.importance += (callsAt.get(stop.id) ?? 0) + platforms.length / 100;
    }
    return stations;
  });
}

/** Give stations their `label`: the name, less a last word that nearly all have, such as the operator's. */
function label(stations) {
  const byEnding = Map.groupBy(stations, ({ name }) => name.match(/(?<=\S) \S+$/)?.[0]);
  const common = [...byEnding].find(([, alike]) => alike.length >= Math.max(0.8 * stations.length, 5));
  for (const station of stations) station.label = station.name.replace(common?.[0] ?? "", "");
}

function metresPerUnit({ kind, cell, tracks }) {
  if (kind === "drawing") return [cell, cell];
  if (kind === "plane") return [1, -1];
  const [, low, , high] = boxOf(tracks.map((track) => track.points[0]));
  return [METRES_PER_DEGREE * Math.cos(((low + high) / 360) * Math.PI), -METRES_PER_DEGREE];
}
