// Colours, and figures as people read them.

export const INK = {
  ground: "#0f141c",
  panel: "#161d28",
  grid: "#283345",
  ballast: "#1a2230",
  track: "#5b6c86",
  charted: "#8fa3c2",
  platform: "#2a3850",
  footpath: "#3d4a3f",
  person: "#f5e6c8",
  text: "#e4eaf3",
  quiet: "#8c9bb2",
  red: "#ff5d5d",
  green: "#43d98c",
  amber: "#ffc857",
};

export const font = (px, weight = "") => `${weight} ${px}px system-ui, "Liberation Sans", sans-serif`;
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const shorten = (name, most = 28) => (name.length > most ? `${name.slice(0, most - 1)}…` : name);
export const kmh = (mps) => (mps * 3.6).toFixed(0);
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export function distanceText(metres) {
  return metres < 1000 ? `${metres.toFixed(0)} m` : `${+(metres / 1000).toFixed(1)} km`;
}

/** As a timetable has it, so with hours past 24. */
export function clockText(seconds) {
  const parts = [seconds / 3600, (seconds / 60) % 60, seconds % 60];
  return parts.map((part) => String(Math.floor(part)).padStart(2, "0")).join(":");
}

/** The largest 1, 2 or 5 times a power of ten that is no more than `limit`. */
export function roundNumber(limit) {
  const power = 10 ** Math.floor(Math.log10(limit));
  return power * ([5, 2].find((n) => n * power <= limit) ?? 1);
}

/** A canvas's context, cleared, as sharp as the screen, and measured in CSS pixels. */
export function blank(canvas, width, height) {
  const [w, h] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== w || canvas.height !== h) Object.assign(canvas, { width: w, height: h });
  const pen = canvas.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  return Object.assign(pen, { lineCap: "round", lineJoin: "round", textBaseline: "middle" });
}
