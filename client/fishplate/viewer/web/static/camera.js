// Which part of the map is on the screen, and the gestures that change it.

import { clamp } from "./look.js";
import { between, gap } from "./polyline.js";

/** What a fitted view leaves free: room for names all round, and for the buttons at the bottom. */
const FREE_PX = { side: 28, top: 28, bottom: 62 };
const CLICK_PX = 4;

export class Camera {
  centre = [0, 0];
  /** Pixels to a metre. */
  scale = 1;
  width = 1;
  height = 1;
  /** Goes up with every change. */
  version = 0;

  resize(width, height) {
    Object.assign(this, { width, height });
    this.version++;
  }

  look(centre, scale = this.scale) {
    scale = clamp(scale, 1e-5, 30);
    if (scale === this.scale && gap(centre, this.centre) === 0) return;
    Object.assign(this, { centre, scale });
    this.version++;
  }

  fit([west, north, east, south]) {
    const { side, top, bottom } = FREE_PX,
      room = (pixels, metres) => Math.max(pixels, 1) / Math.max(metres, 100);
    const scale = Math.min(
      room(this.width - 2 * side, east - west),
      room(this.height - top - bottom, south - north),
    );
    this.look([(west + east) / 2, (north + south) / 2 + (bottom - top) / 2 / scale], scale);
  }

  /** Zoom, and bring what was at the pixel `from` to the pixel `to`. */
  move(factor, from = [this.width / 2, this.height / 2], to = from) {
    const held = this.toMap(from);
    this.look(this.centre, this.scale * factor);
    const under = this.toMap(to);
    this.look(this.centre.map((value, i) => value + held[i] - under[i]));
  }

  toScreen([x, y]) {
    const { centre, scale } = this;
    return [(x - centre[0]) * scale + this.width / 2, (y - centre[1]) * scale + this.height / 2];
  }

  toMap([x, y]) {
    const { centre, scale } = this;
    return [(x - this.width / 2) / scale + centre[0], (y - this.height / 2) / scale + centre[1]];
  }

  get box() {
    return [...this.toMap([0, 0]), ...this.toMap([this.width, this.height])];
  }

  /** Add a polyline to a path, without the points that fall within a pixel of the last. */
  trace(path, points) {
    let last = this.toScreen(points[0]);
    path.moveTo(last[0], last[1]);
    for (let i = 1; i < points.length; i++) {
      const next = this.toScreen(points[i]);
      if (i === points.length - 1 || Math.abs(next[0] - last[0]) + Math.abs(next[1] - last[1]) > 1) {
        path.lineTo(next[0], next[1]);
        last = next;
      }
    }
  }
}

/** Drag to pan, and turn the wheel or pinch to zoom. The callbacks are given pixels. */
export function steer(camera, canvas, { onClick, onHover, onDrag }) {
  const pointers = new Map();
  let travelled = 0;
  const pixel = (event) => [event.offsetX, event.offsetY];
  const grip = () => {
    const [a, b = a] = pointers.values();
    return { at: between(a, b, 0.5), spread: gap(a, b) || 1 };
  };

  canvas.onpointerdown = (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    travelled = pointers.size ? Infinity : 0;
    pointers.set(event.pointerId, pixel(event));
  };
  canvas.onpointermove = (event) => {
    if (!pointers.has(event.pointerId)) return onHover(pixel(event));
    const before = grip();
    pointers.set(event.pointerId, pixel(event));
    const after = grip();
    travelled += gap(before.at, after.at);
    camera.move(after.spread / before.spread, before.at, after.at);
    if (travelled > CLICK_PX) onDrag();
  };
  canvas.onpointerup = (event) => {
    if (pointers.delete(event.pointerId) && travelled <= CLICK_PX) onClick(pixel(event));
  };
  canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
  canvas.onpointerleave = () => onHover(null);
  const zoom = (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    camera.move(Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002)), pixel(event));
  };
  canvas.addEventListener("wheel", zoom, { passive: false });
}
