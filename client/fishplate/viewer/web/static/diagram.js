// Drawing the time–distance diagram: the past in full lines, and plans dashed.

import { stroke } from "./backdrop.js";
import { INK, blank, clockText, distanceText, font, roundNumber, shorten } from "./look.js";
import { cut, gap, lengthOf, onto } from "./polyline.js";

/** The part of the span that lies ahead of now. */
const AHEAD = 0.25;
const MARGIN = { right: 10, top: 12, bottom: 22 };
const TICKS_S = [10, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200];
const ROW_PX = 13;
const REACH_PX = 8;
const NAME_PX = 10;

export class Diagram {
  /** What was drawn last: each trace with its `pixels`, and the names that were written on them. */
  drawn = [];
  labels = [];
  marks = [];

  constructor(canvas) {
    this.canvas = canvas;
  }

  /** The time at the left edge, once the history reaches back so far. */
  static since(now, span) {
    return now - (1 - AHEAD) * span;
  }

  /** `past` and `plans` are traces. `first` is the earliest time that anything is known of. */
  draw({ line, past, plans, first, now, span, selected }) {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (!width) return;
    const pen = (this.pen = blank(this.canvas, width, height));
    pen.font = font(11);
    const start = Math.max(Diagram.since(now, span), first),
      [top, bottom] = [MARGIN.top, height - MARGIN.bottom];
    const y = (metres) => top + (metres / line.length) * (bottom - top);
    this.marks = marks(line, y, width < 500 ? 14 : 26);
    const left = Math.max(...this.marks.map(({ text }) => pen.measureText(text).width)) + 18;
    const right = width - MARGIN.right,
      x = (time) => left + ((time - start) / span) * (right - left);

    pen.fillStyle = INK.ground;
    pen.fillRect(x(now), top, right - x(now), bottom - top);
    const grid = new Path2D();
    grid.rect(left + 0.5, top + 0.5, right - left, bottom - top);
    Object.assign(pen, { fillStyle: INK.quiet, textAlign: "center" });
    const tick = TICKS_S.find((seconds) => x(start + seconds) - left > (seconds < 60 ? 70 : 52)) ?? span;
    for (let time = Math.ceil(start / tick) * tick; x(time) < right - 12; time += tick) {
      grid.rect(Math.round(x(time)) + 0.5, top, 0, bottom - top);
      pen.fillText(clockText(time).slice(0, tick < 60 ? undefined : -3), x(time), bottom + 12);
    }
    pen.textAlign = "right";
    for (const { text, along, colour } of this.marks) {
      grid.rect(left, Math.round(y(along)) + 0.5, right - left, 0);
      pen.fillStyle = colour;
      pen.fillText(text, left - 8, y(along));
    }
    stroke(pen, grid, INK.grid, 1);
    const present = new Path2D();
    present.rect(Math.round(x(now)) + 0.5, top, 0, bottom - top);
    stroke(pen, present, INK.quiet, 1);

    const shown = (traces, from, until, dashed) =>
      traces
        .map((trace) => ({ ...trace, dashed, pixels: toPixels(during(trace.points, from, until), x, y) }))
        .filter(({ pixels }) => pixels.length > 1);
    this.drawn = [...shown(past, start, Infinity, false), ...shown(plans, now, start + span, true)];
    for (const { id, colour, dashed, pixels } of this.drawn) {
      const path = new Path2D();
      for (const pixel of pixels) path.lineTo(...pixel);
      pen.setLineDash(dashed ? [3, 5] : []);
      stroke(pen, path, colour, id === selected ? 2.8 : 1.4);
    }
    pen.setLineDash([]);
    this.#name(selected, [left, 0, width, bottom + 4]);
  }

  /** The trace that is nearest to a pixel, if any is near. */
  pick(pixel) {
    const near = this.drawn.map((trace) => [onto(pixel, trace.pixels).aside, trace]);
    return near.reduce((a, b) => (b[0] < a[0] ? b : a), [REACH_PX, null])[1];
  }

  /** Write each train's name along its longest trace, at the first place that has room. */
  #name(selected, box) {
    const { pen } = this,
      taken = [];
    Object.assign(pen, {
      font: font(NAME_PX, "bold"),
      textAlign: "center",
      strokeStyle: INK.panel,
      lineWidth: 3,
    });
    const measured = this.drawn.map((trace) => ({ ...trace, length: lengthOf(trace.pixels) }));
    measured.sort((a, b) => (b.id === selected) - (a.id === selected) || b.length - a.length);
    this.labels = [];
    for (const traces of Map.groupBy(measured, ({ id, name }) => `${id}\n${name}`).values()) {
      const { name, colour } = traces[0],
        text = shorten(name, 18);
      const spot = room(traces.slice(0, 8), pen.measureText(text).width, taken, box);
      if (!spot) continue;
      taken.push(...spot.discs);
      this.labels.push(name);
      pen.save();
      pen.translate(...spot.at);
      pen.rotate(spot.angle);
      pen.fillStyle = colour;
      pen.strokeText(text, 0, 0);
      pen.fillText(text, 0, 0);
      pen.restore();
    }
  }
}

/** A place beside one of some traces for a name of some width. It covers a row of `discs`. */
function room(traces, width, taken, [left, top, right, bottom]) {
  const free = ([x, y]) =>
    x > left &&
    x < right &&
    y > top + 4 &&
    y < bottom &&
    taken.every((disc) => gap(disc, [x, y]) > NAME_PX + 1);
  for (const { pixels, length } of traces) {
    for (const part of [0.5, 0.3, 0.7, 0.15, 0.85, 0.4, 0.6, 0, 1]) {
      const under = cut(pixels, Math.max(part * length - width / 2, 0), part * length + width / 2);
      const [[x0, y0], [x1, y1]] = [under[0], under.at(-1)],
        angle = Math.atan2(y1 - y0, x1 - x0);
      const [dx, dy] = [Math.cos(angle), Math.sin(angle)],
        count = Math.ceil(width / NAME_PX);
      for (const side of [7, -8]) {
        const at = [(x0 + x1) / 2 + dy * side, (y0 + y1) / 2 - dx * side];
        const discs = Array.from({ length: count + 1 }, (_, n) => width * (n / count - 0.5)).map((along) => [
          at[0] + dx * along,
          at[1] + dy * along,
        ]);
        if (discs.every(free)) return { at, angle, discs };
      }
    }
  }
  return null;
}

/** The part of a trace between two times. */
function during(points, from, until) {
  const first = points.findIndex(([time]) => time >= from),
    last = points.findLastIndex(([time]) => time <= until);
  if (first < 0 || last < 0) return [];
  const at = (time, [t0, m0], [t1, m1]) => [time, m0 + ((m1 - m0) * (time - t0)) / (t1 - t0)];
  const start = first ? [at(from, points[first - 1], points[first])] : [];
  const end = points[last + 1] ? [at(until, points[last], points[last + 1])] : [];
  return [...start, ...points.slice(first, last + 1), ...end];
}

/** Without the points that fall within half a pixel of the last. */
function toPixels(points, x, y) {
  const pixels = [];
  points.forEach(([time, metres], i) => {
    const pixel = [x(time), y(metres)];
    if (!i || i === points.length - 1 || gap(pixel, pixels.at(-1)) > 0.5) pixels.push(pixel);
  });
  return pixels;
}

/** Those that have room of the termini, the other stations from the largest down, and round distances. */
function marks({ stations, termini, length }, y, letters) {
  const rank = ({ station }) => (termini.has(station) ? -1e9 : -station.importance);
  const wanted = stations
    .toSorted((a, b) => rank(a) - rank(b))
    .map(({ station, along }) => ({ text: shorten(station.label, letters), along, colour: INK.text }));
  for (let along = 0; along <= length; along += roundNumber(length / 2.5)) {
    wanted.push({ text: distanceText(along), along, colour: INK.quiet });
  }
  const kept = [];
  for (const mark of wanted) {
    if (kept.every(({ along }) => Math.abs(y(along) - y(mark.along)) >= ROW_PX)) kept.push(mark);
  }
  return kept;
}
