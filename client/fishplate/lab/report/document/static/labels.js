// Names on a time-distance diagram. What fits depends on the zoom, so they are placed after each.

const CELL = 7; // pixels: a train's name takes every square of this size that it touches
const MOST_NAMES = 150;
const SAMPLES = 40;
const STROKE = 12;

const milliseconds = (date) => Date.parse(date.length > 10 ? `${date.replace(" ", "T")}Z` : date);
const ENTITIES = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&#36;": "$" };
const plain = (label) => label.replace(/&#?\w+;/g, (entity) => ENTITIES[entity]);
const ruler = document.createElement("canvas").getContext("2d");

function widthOf(text, size) {
  ruler.font = `${size}px system-ui, sans-serif`;
  return ruler.measureText(text).width;
}

function svg(tag, attributes, ...content) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...content);
  return element;
}

/** The lines of trains in a diagram, each as its index, name, colour and points. */
function pathsOf(plot) {
  const paths = [];
  for (const trace of plot.data.filter((each) => each.meta === "paths")) {
    let path = null;
    trace.x.forEach((date, i) => {
      if (date === null) return void (path = null);
      if (path === null) {
        const [train, name] = [trace.customdata[i], plain(trace.text[i])];
        path = { trace, train, name, dates: [], x: [], y: [] };
        paths.push(path);
      }
      path.dates.push(date);
      path.x.push(milliseconds(date));
      path.y.push(trace.y[i]);
    });
  }
  return paths;
}

/** Where the plotting area is, what it shows, and functions from the axes' values to its pixels. */
function viewOf(div) {
  const area = div.querySelector(".nsewdrag");
  const [left, top, width, height] = ["x", "y", "width", "height"].map(
    (key) => +area.getAttribute(key),
  );
  const [early, late] = div.layout.xaxis.range.map(milliseconds);
  const [low, high] = div.layout.yaxis.range;
  return {
    left,
    top,
    width,
    height,
    early,
    late,
    low,
    high,
    across: (time) => ((time - early) / (late - early)) * width,
    up: (place) => ((place - low) / (high - low)) * height,
  };
}

/** Positions as near to some ascending ones as can be, `gap` apart and from 0 to `most`. */
function spreadOut(wanted, gap, most) {
  const runs = [];
  const start = (run) => Math.max(0, Math.min(run.sum / run.count, most - gap * (run.count - 1)));
  for (const position of wanted) {
    let run = { sum: position, count: 1 };
    while (runs.length && start(runs.at(-1)) + gap * runs.at(-1).count > start(run)) {
      const before = runs.pop();
      const sum = before.sum + run.sum - gap * before.count * run.count;
      run = { sum, count: before.count + run.count };
    }
    runs.push(run);
  }
  return runs.flatMap((run) => Array.from({ length: run.count }, (_, i) => start(run) + gap * i));
}

/** The size of type for the stations' names beside a plot of some width, and the room they take. */
function stationMargin(stations, width) {
  const size = width < 600 ? 9 : 11;
  const needed = Math.max(0, ...stations.map(({ name }) => widthOf(name, size)));
  return { size, room: Math.min(Math.ceil(needed), Math.floor(0.36 * width)) };
}

/** The names of the stations in view, each tied to its line by a short stroke. */
function stationLabels(stations, view, { size, room }) {
  let shown = stations.filter(({ at }) => at >= view.low && at <= view.high);
  const most = Math.floor(view.height / (size + 2));
  if (shown.length > most) {
    const step = (shown.length - 1) / (most - 1);
    shown = Array.from({ length: most }, (_, i) => shown[Math.round(i * step)]);
  }
  const heights = spreadOut(
    shown.map(({ at }) => view.up(at)),
    size + 2,
    view.height,
  );
  return shown.flatMap(({ at, name }, i) => {
    const [x, y] = [view.width + STROKE, view.height - heights[i]];
    for (const letters = [...name]; widthOf(name, size) > room; letters.pop()) {
      name = `${letters.join("")}…`;
    }
    return [
      svg("path", { d: `M${view.width} ${view.height - view.up(at)}L${x - 2} ${y}` }),
      svg("text", { class: "station", x, y, "font-size": size }, name),
    ];
  });
}

function placeAt(path, time) {
  let [low, high] = [0, path.x.length - 1];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (path.x[middle] <= time) low = middle;
    else high = middle;
  }
  const share = (time - path.x[low]) / (path.x[high] - path.x[low] || 1);
  return path.y[low] + share * (path.y[high] - path.y[low]);
}

/** Where a name might lie along a line, best first: its middle, and the line's slope there. */
function* spotsOn(path, view, length) {
  const [first, last] = [Math.max(path.x[0], view.early), Math.min(path.x.at(-1), view.late)];
  if (first >= last) return;
  const points = Array.from({ length: SAMPLES + 1 }, (_, i) => {
    const time = first + ((last - first) * i) / SAMPLES;
    return { x: view.across(time), y: view.up(placeAt(path, time)) };
  });
  for (let n = 0; n < SAMPLES; n++) {
    const from = points[(4 + n) % SAMPLES];
    const far = (to) => to.x > from.x && Math.hypot(to.x - from.x, to.y - from.y) >= length;
    const to = points.find(far);
    if (to) {
      const angle = Math.atan2(to.y - from.y, to.x - from.x);
      const [dx, dy] = [Math.cos(angle), Math.sin(angle)];
      yield {
        x: from.x + (dx * length) / 2 - dy * 7,
        y: from.y + (dy * length) / 2 + dx * 7,
        dx,
        dy,
      };
    }
  }
}

/** The names of as many of the trains in view as fit without touching. */
function trainLabels(paths, view) {
  const taken = new Set();
  const labels = [];
  const inView = paths.filter(
    ({ trace, x }) => trace.visible !== "legendonly" && x[0] < view.late && x.at(-1) > view.early,
  );
  for (const path of inView.length > 2 * MOST_NAMES ? [] : inView) {
    const length = widthOf(path.name, 10);
    for (const { x, y, dx, dy } of spotsOn(path, view, length)) {
      const covered = [];
      for (let along = -length / 2 - 2; along <= length / 2 + 4; along += 3) {
        for (const side of [-5, 0, 5])
          covered.push([x + dx * along - dy * side, y + dy * along + dx * side]);
      }
      const cells = covered.map(([a, b]) => `${Math.floor(a / CELL)} ${Math.floor(b / CELL)}`);
      const inside = covered.every(([a, b]) => a > 0 && a < view.width && b > 0 && b < view.height);
      if (!inside || cells.some((cell) => taken.has(cell))) continue;
      cells.forEach((cell) => taken.add(cell));
      const turn = (-Math.atan2(dy, dx) * 180) / Math.PI;
      const transform = `translate(${x} ${view.height - y}) rotate(${turn})`;
      labels.push(
        svg("text", { class: "train", transform, fill: path.trace.line.color }, path.name),
      );
      break;
    }
    if (labels.length === MOST_NAMES) break;
  }
  return labels;
}
