// The time–distance diagram, drawn from where every train has been seen since the page opened.

import { stroke } from "./backdrop.js";
import { INK, blank, clockText, distanceText, font, livery, roundNumber, shorten } from "./look.js";

const KEPT_S = 4 * 3600;
/** Old samples are thinned until they are this part of their age apart. */
const THINNING = 1 / 120;
const FINEST_S = 0.5;
const MARGIN = { left: 112, right: 14, top: 10, bottom: 22 };
const TICKS_S = [10, 30, 60, 120, 300, 600, 1800, 3600, 7200];
/** A train that seems to have gone faster has been moved, or has come round a ring. */
const FASTEST_MPS = 150;

export class Diagram {
  line = null;
  #samples = [];

  constructor(canvas) {
    this.canvas = canvas;
  }

  show(line) {
    this.line = line;
    for (const sample of this.#samples) this.#locate(sample);
  }

  clear() {
    this.#samples = [];
  }

  /** Note where some trains are. */
  add(time, ids, points) {
    const last = this.#samples.at(-1);
    const same = last?.ids.length === ids.length && ids.every((id, row) => id === last.ids[row]);
    const sample = { time, ids: same ? last.ids : ids, xy: new Float64Array(points.flat()) };
    this.#locate(sample);
    let kept = -Infinity;
    this.#samples = this.#samples.filter((old) => {
      const age = time - old.time;
      if (!age || age > KEPT_S || old.time - kept < Math.max(age * THINNING, FINEST_S)) return false;
      kept = old.time;
      return true;
    });
    this.#samples.push(sample);
  }

  /** By train, the runs of `[time, metres]` since a time. */
  traces(since) {
    const traces = new Map();
    let before = null;
    for (const [index, { time, onLine }] of this.#samples.entries()) {
      if (this.#samples[index + 1]?.time < since) continue;
      const leap = Math.min(FASTEST_MPS * (time - before?.time) + 50, this.line.length / 2);
      for (const [id, metres] of onLine) {
        if (!traces.has(id)) traces.set(id, []);
        const runs = traces.get(id);
        if (!(Math.abs(metres - before?.onLine.get(id)) < leap)) runs.push([]);
        runs.at(-1).push([time, metres]);
      }
      before = { time, onLine };
    }
    return traces;
  }

  draw(span, selected) {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const pen = blank(this.canvas, width, height);
    if (!this.#samples.length) return;
    const start = Math.max(this.#samples.at(-1).time - span, this.#samples[0].time);
    const [left, right] = [MARGIN.left, width - MARGIN.right];
    const [top, bottom] = [MARGIN.top, height - MARGIN.bottom];
    const x = (time) => left + ((time - start) / span) * (right - left);
    const y = (metres) => top + (metres / this.line.length) * (bottom - top);

    const grid = new Path2D();
    grid.rect(left + 0.5, top + 0.5, right - left, bottom - top);
    Object.assign(pen, { font: font(11), fillStyle: INK.quiet, textAlign: "center" });
    const tick = TICKS_S.find((seconds) => x(start + seconds) - left > 70) ?? span;
    for (let time = Math.ceil(start / tick) * tick; x(time) < right - 12; time += tick) {
      grid.rect(Math.round(x(time)) + 0.5, top, 0, bottom - top);
      pen.fillText(clockText(time).slice(0, tick < 60 ? undefined : -3), x(time), bottom + 12);
    }
    pen.textAlign = "right";
    const rows = [];
    for (const { text, along, colour } of this.#marks()) {
      if (rows.some((row) => Math.abs(row - y(along)) < 14)) continue;
      rows.push(y(along));
      grid.rect(left, Math.round(y(along)) + 0.5, right - left, 0);
      pen.fillStyle = colour;
      pen.fillText(text, left - 8, y(along));
    }
    stroke(pen, grid, INK.grid, 1);

    pen.save();
    pen.beginPath();
    pen.rect(left, 0, width, height);
    pen.clip();
    for (const [id, runs] of this.traces(start)) {
      const path = new Path2D();
      for (const run of runs) {
        run.forEach(([time, metres], i) => path[i ? "lineTo" : "moveTo"](x(time), y(metres)));
      }
      stroke(pen, path, livery(id), id === selected ? 2.6 : 1.5);
    }
    pen.restore();
  }

  #locate(sample) {
    const { ids, xy } = sample;
    const located = ids.map((id, row) => [id, this.line.along([xy[2 * row], xy[2 * row + 1]])]);
    sample.onLine = new Map(located.filter(([, metres]) => metres >= 0));
  }

  /** The stations, and then round distances wherever they leave room. */
  #marks() {
    const { stations, length } = this.line, step = roundNumber(length / 2.5);
    const marks = stations.map(({ name, along }) => ({ text: shorten(name, 17), along, colour: INK.text }));
    for (let along = 0; along <= length; along += step) {
      marks.push({ text: distanceText(along), along, colour: INK.quiet });
    }
    return marks;
  }
}
