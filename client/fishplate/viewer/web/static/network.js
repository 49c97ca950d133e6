// The answer to getNetwork, with every kind of coordinates turned into metres.

import { boxOf, cut, lengthOf } from "./polyline.js";

const METRES_PER_DEGREE = 111195;
/** How much of each leg is drawn as part of a switch. */
const LEG_M = 25;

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
    this.stations = info.stations
      .map((station) => ({ ...station, platforms: station.platforms.map(place) }))
      .sort((a, b) => b.platforms.length - a.platforms.length);
    const corners = ({ box }) => [box.slice(0, 2), box.slice(2)];
    this.box = boxOf([...this.tracks, ...this.footpaths].flatMap(corners));
  }

  /** Way 2t runs along track t, and 2t + 1 against it. */
  pointsOf(way) {
    const { points } = this.tracks[way >> 1];
    return way & 1 ? points.toReversed() : points;
  }

  /** A box in metres as a region in the server's coordinates. */
  region([west, north, east, south]) {
    const [sx, sy] = this.unit;
    return boxOf([[west / sx, north / sy], [east / sx, south / sy]]);
  }
}

function metresPerUnit({ kind, cell, tracks }) {
  if (kind === "drawing") return [cell, cell];
  if (kind === "plane") return [1, -1];
  const [, low, , high] = boxOf(tracks.map((track) => track.points[0]));
  return [METRES_PER_DEGREE * Math.cos(((low + high) / 360) * Math.PI), -METRES_PER_DEGREE];
}
