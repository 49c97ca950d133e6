// What the time–distance diagram shows: its line, the history along that, and the trains' plans.

import { Diagram } from "./diagram.js";
import { $, write } from "./dom.js";
import { Line } from "./line.js";
import { distanceText } from "./look.js";
import { Past, planned } from "./traces.js";

/** Working out a plan takes the server's time. */
const MOST_PLANS = 60;

export class Chart {
  diagram = new Diagram($("diagram"));
  past = null;
  plans = [];

  constructor(relay, network) {
    Object.assign(this, { relay, network });
    this.#show(Line.longest(network));
  }

  get span() {
    return Number($("span").value);
  }

  /** Turn to the line of a train's way, unless it begins on this one and mostly keeps to it. True if so. */
  follow(points) {
    const on = points.map((point) => this.line.along(point) >= 0);
    if (points.length < 2 || (on[0] && on.filter(Boolean).length >= points.length / 2)) return false;
    this.#show(Line.following(this.network, points));
    return true;
  }

  /** Read what is missing of the history up to a time. */
  async catchUp(now) {
    const since = Diagram.since(now, this.span);
    const usable = this.past && this.past.since <= since && this.past.until >= since;
    const past = usable ? this.past : new Past(this.network, this.line, since);
    for (let more = true; more;) {
      const answer = await this.relay.call("history", [past.until]);
      past.take(answer);
      more = answer.more;
    }
    past.forget(since);
    if (past.line === this.line) this.past = past;
  }

  /** Read the plans of the chosen train, of those on the line, and of those that are bound for it. */
  async readPlans({ time, trains, x, y }, selected) {
    const { network, line } = this,
      stations = new Set(line.stations.flatMap(({ station }) => station.ids));
    const rank = ({ id, entered, stop }, row) => {
      if (id === selected) return 0;
      if (entered && line.along(network.place([x[row], y[row]])) >= 0) return 1;
      return stations.has(stop) ? 2 : 3;
    };
    const ranked = trains.map((train, row) => [rank(train, row), train]).sort((a, b) => a[0] - b[0]);
    const wanted = ranked.slice(0, MOST_PLANS).map(([, train]) => train);
    const plans = await this.relay.call("plans", [wanted.map(({ id }) => id)]);
    if (line !== this.line) return;
    this.plans = wanted
      .filter(({ id }) => Object.hasOwn(plans, id))
      .flatMap(({ id, entered }) => planned(network, line, id, { ...plans[id], entered }, time));
  }

  draw(roster, selected) {
    const { line, past, plans, span } = this;
    if (!past) return;
    const now = Math.max(roster.time, past.until),
      first = past.first ?? now;
    this.diagram.draw({ line, past: past.traces(roster), plans, first, now, span, selected });
  }

  #show(line) {
    Object.assign(this, { line, past: null, plans: [] });
    const ends = [...line.termini].map(({ label }) => label);
    const length = `${distanceText(line.length)}${line.ring ? " ring" : ""}, drawn brighter on the map`;
    write($("line"), ends.length === 2 ? `${ends.join(" – ")} · ${length}` : length);
  }
}
