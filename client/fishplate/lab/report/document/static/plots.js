// Drawing the plots, and keeping each as wide as its place on the screen or on paper.

const CONFIG = {
  displaylogo: false,
  displayModeBar: true,
  doubleClick: "reset",
  modeBarButtons: [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "resetScale2d"]],
  showTips: false,
  typesetMath: false,
};

const MOST_BOXES = 6000; // of blocking times: more in view are too small to see, and slow to draw

class Plot {
  constructor(div, spec) {
    this.div = div;
    this.spec = spec;
  }

  async draw() {
    // On a touch screen a drag scrolls the page, until a button above the plot is pressed.
    const dragmode = matchMedia("(pointer: coarse)").matches ? false : "zoom";
    const layout = { ...this.spec.layout, ...this.size(), dragmode };
    await Plotly.newPlot(this.div, this.spec.data, layout, CONFIG);
  }

  size() {
    return { width: this.div.clientWidth };
  }

  fit() {
    const width = this.div.clientWidth;
    if (width && width !== this.div.layout.width) Plotly.relayout(this.div, this.size());
  }
}

/** A time-distance diagram. It names its lines, and can pick out one train's. */
class Diagram extends Plot {
  constructor(div, spec, onClick) {
    super(div, spec);
    this.onClick = onClick;
    this.paths = pathsOf(spec);
    const { tickvals = [], ticktext = [] } = spec.layout.yaxis2 ?? {};
    this.stations = tickvals.map((at, i) => ({ at, name: plain(ticktext[i]) }));
    if (tickvals.length) spec.layout.yaxis2.visible = false;
    this.stairways = spec.data
      .filter(({ meta }) => meta === "stairways")
      .map((trace) => {
        const boxes = [];
        for (let i = 0; i < trace.x.length - 1; i += 6) {
          const [x, y] = [trace.x.slice(i, i + 6), trace.y.slice(i, i + 6)];
          boxes.push({ x, y, early: milliseconds(x[0]), late: milliseconds(x[1]) });
        }
        return { trace, boxes };
      });
  }

  async draw() {
    const { div, spec } = this;
    const [early, late] = spec.layout.xaxis.range.map(milliseconds);
    this.chooseBoxes({ early, late, low: -Infinity, high: Infinity });
    await super.draw();
    this.label();
    div.on("plotly_afterplot", () => this.label());
    div.on("plotly_relayouting", () => div.querySelector(".names")?.remove());
    div.on("plotly_relayout", () => this.chooseBoxes(viewOf(div)) && this.redraw());
    div.on("plotly_click", ({ points: [point] }) => {
      if (point.data.meta === "paths") this.onClick(point.customdata);
    });
  }

  size() {
    const { width } = super.size();
    this.margin = stationMargin(this.stations, width);
    return { width, margin: { ...this.spec.layout.margin, r: this.margin.room + STROKE + 4 } };
  }

  label() {
    const view = viewOf(this.div);
    const names = [
      ...stationLabels(this.stations, view, this.margin),
      ...trainLabels(this.paths, view),
    ];
    const transform = `translate(${view.left} ${view.top})`;
    this.div.querySelector(".names")?.remove();
    this.div.querySelector(".main-svg").append(svg("g", { class: "names", transform }, ...names));
  }

  /** Leave each trace of blocking times only the boxes of a view, and say if that changes any. */
  chooseBoxes({ early, late, low, high }) {
    const seen = ({ y, ...box }) =>
      box.early < late &&
      box.late > early &&
      Math.max(y[0], y[2]) > low &&
      Math.min(y[0], y[2]) < high;
    const found = this.stairways.map(({ boxes }) => boxes.filter(seen));
    const crowded = found.flat().length > MOST_BOXES;
    const changes = this.stairways.map(({ trace }, i) => {
      const points = (key) => [...(crowded ? [] : found[i].flatMap((box) => box[key])), null];
      const before = `${trace.x}`;
      Object.assign(trace, { x: points("x"), y: points("y") });
      return before !== `${trace.x}`;
    });
    return changes.includes(true);
  }

  // Plotly.restyle would guess the kind of each axis again, from a trace that may be empty.
  redraw() {
    return Plotly.react(this.div, this.spec.data, this.div.layout);
  }

  has(train) {
    return this.paths.some((path) => path.train === train);
  }

  highlight(train) {
    const own = this.paths.filter((path) => path.train === train);
    const x = own.flatMap((path) => [...path.dates, null]);
    const y = own.flatMap((path) => [...path.y, null]);
    const trace = this.spec.data.find(({ meta }) => meta === "chosen");
    if (!x.length && !trace.x.length) return;
    Object.assign(trace, { x, y });
    this.redraw();
  }

  zoomTo(train) {
    const own = this.paths.filter((path) => path.train === train);
    const [first, last] = [own[0].x[0], own.at(-1).x.at(-1)];
    const margin = (last - first) / 4;
    const range = [first - margin, last + margin].map((ms) =>
      new Date(ms).toISOString().slice(0, -1),
    );
    this.div.scrollIntoView({ block: "center" });
    return Plotly.relayout(this.div, { "xaxis.range": range });
  }
}
