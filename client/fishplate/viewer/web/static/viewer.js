// What the page knows of the railway, and the loops that keep that fresh and draw it.

import { drawBackdrop } from "./backdrop.js";
import { Camera } from "./camera.js";
import { Chart } from "./chart.js";
import { $, notify } from "./dom.js";
import { learn, nameOf } from "./fleet.js";
import { showLost, showStatus, showTally, showWatching } from "./header.js";
import { showClosures, showFound, showMeets, showRoster } from "./lists.js";
import { Network } from "./network.js";
import { hidePanels, showSignal, showStation, showStretch, showSwitch, showTrain } from "./panel.js";
import { grown, inside } from "./polyline.js";
import { Refresher } from "./refresher.js";
import { Relay } from "./relay.js";
import { Scene } from "./scene.js";
import { Traffic, furniture } from "./traffic.js";

const ALWAYS = [
  "body",
  "route",
  "odometer",
  "speed",
  "people",
  "platforms",
  "closures",
  "deadlocks",
  "revision",
];
/** With more trains than this, frames come less often and without vehicles. */
const MANY_TRAINS = 200;
/** Trains this far out of view are asked for too, since they or their routes may reach into it. */
const NEARBY_M = 1500;

const nextPaint = () => new Promise(requestAnimationFrame);

export class Viewer {
  relay = new Relay();
  camera = new Camera();
  traffic = new Traffic($("traffic"), this.camera);
  chart = null;
  scene = null;
  shown = null;
  roster = null;
  status = null;
  /** `{kind, id}` of a train, or a station, signal, switch or stretch of track with its `kind`. */
  chosen = null;
  /** Whether it may only read. */
  watching = false;
  /** Whether the camera shows the whole network, as it does until the user moves it. */
  fitted = true;
  paints = 0;
  #stale = true;
  #drawnVersion = -1;
  #reserved = [];
  #watched = "";
  #revision = null;
  #search = new Refresher(() => this.#find(), 200);
  /** Each frame has the roster read again, and that has the others. So none is while nothing changes. */
  #readers = {
    roster: new Refresher(() => this.#readRoster(), 150),
    chosen: new Refresher(() => this.#describe(), 200),
    plans: new Refresher(() => this.#readPlans(), 500),
    meets: new Refresher(() => this.#readMeets(), 500),
  };

  /** The id of the chosen train, if a train is chosen. */
  get selected() {
    return this.chosen?.kind === "train" ? this.chosen.id : null;
  }

  run() {
    this.relay
      .keepUp(
        () => this.#session(),
        (reason) => showLost(`${reason} Trying again…`),
      )
      .then(showLost);
    const loop = (now) => {
      requestAnimationFrame(loop);
      if (this.scene?.frame) this.#paint(now);
    };
    requestAnimationFrame(loop);
  }

  fit() {
    this.fitted = true;
    $("follow").checked = false;
    if (this.scene) this.camera.fit(this.scene.network.box);
  }

  /** Choose a thing, or with null nothing. The map, and for a train the diagram, turn to it if they lack it. */
  choose(thing) {
    const kinds = { station: "stations", signal: "signals", switch: "switches" };
    const whole = this.scene?.network[kinds[thing?.kind]]?.find(({ id }) => id === thing.id);
    this.chosen = thing && { ...thing, ...whole, unseen: true };
    this.#stale = true;
    hidePanels();
    this.refresh();
  }

  /** Read everything again at once, since the user has changed the railway or what is to be shown. */
  refresh() {
    if (this.roster) for (const reader of Object.values(this.#readers)) reader.now();
  }

  /** Show what matches the text in Find. */
  find() {
    const text = $("filter").value.trim();
    document.body.classList.toggle("finding", Boolean(text));
    if (!text || !this.roster) return;
    showFound(text, this.scene.network, this.roster.trains, null);
    this.#search.soon();
  }

  drawChart() {
    if (this.roster) this.chart.draw(this.roster, this.selected);
  }

  async #session() {
    this.watching = (await this.relay.call("role")) === "observer";
    showWatching(this.watching);
    this.status = await this.relay.call("getStatus");
    await this.#survey(true);
    this.#watched = "";
    const subscribing = setInterval(() => this.#watch().catch(() => {}), 100);
    try {
      await this.#receive();
    } finally {
      clearInterval(subscribing);
    }
  }

  /** Read the network, which is `another` unless only its signs have changed. */
  async #survey(another) {
    const network = new Network(await this.relay.call("network"));
    if (another) {
      const moved = String(network.box) !== String(this.scene?.network.box);
      if (moved) this.choose(null);
      this.fitted ||= moved;
      this.scene = new Scene(network);
      this.chart = new Chart(this.relay, network);
      this.#revision = null;
      if (this.fitted) this.fit();
      await this.#readRoster();
    }
    this.scene.network.signs = network.signs;
    this.#furnish();
    this.#drawnVersion = -1;
  }

  async #receive() {
    for (;;) {
      const [kind, data] = await this.relay.call("receive");
      if (kind === "halted") notify(data.message, true);
      if (kind !== "frame") continue;
      const loaded = data.status.loads !== this.status.loads;
      if (loaded || data.revision !== (this.#revision ?? data.revision)) await this.#survey(loaded);
      this.#revision = data.revision;
      this.status = data.status;
      this.scene.take(data, performance.now());
      this.#stale = true;
      showStatus(this.status, data.deadlocks);
      this.#readers.roster.soon();
      await nextPaint();
    }
  }

  /** Every train, in view or not, for the list and the diagram. */
  async #readRoster() {
    const { chart } = this,
      roster = await this.relay.call("roster");
    if (chart !== this.chart) return;
    learn(roster.trains);
    this.roster = roster;
    this.#stale = true;
    showTally(roster);
    showRoster(roster, this.chosen);
    for (const name of ["chosen", "plans", "meets"]) this.#readers[name].soon();
    await chart.catchUp(roster.time);
    this.drawChart();
  }

  async #readPlans() {
    if (!$("diagram").clientWidth) return;
    await this.chart.readPlans(this.roster, this.selected);
    this.drawChart();
  }

  /** Only while they are shown, since the server must work out every train's plan. */
  async #readMeets() {
    if ($("dispatch").hidden) return;
    showClosures(this.scene);
    showMeets(await this.relay.call("meets"));
  }

  async #find() {
    const text = $("filter").value.trim(),
      later = text && (await this.relay.call("find", [text]));
    if (!text || text !== $("filter").value.trim()) return;
    learn(later);
    showFound(text, this.scene.network, this.roster.trains, later);
  }

  async #describe() {
    const { chosen, scene } = this;
    if (!chosen) return;
    const { kind, id, ids } = chosen;
    const question = {
      train: ["card", id],
      station: ["calls", ids],
      signal: ["getSignal", id],
      switch: ["getSwitch", id],
    }[kind];
    const answer = question && (await this.relay.call(question[0], question.slice(1)));
    if (chosen !== this.chosen) return;
    if (kind === "train") return this.#describeTrain(answer);
    if (kind === "station") showStation(chosen, answer, scene.frame?.platforms ?? {});
    else if (kind === "signal") showSignal(answer);
    else if (kind === "switch") showSwitch(answer);
    else showStretch(scene.network, chosen);
    this.#bringIntoView(chosen.at ?? chosen.platforms?.[0] ?? chosen.point ?? chosen.lines[0][0]);
  }

  #describeTrain(card) {
    const { chosen, scene } = this;
    if (!card) {
      notify(`${chosen.name ?? nameOf(chosen.id)} has left the network.`);
      return this.choose(null);
    }
    showTrain(card);
    const way = card.points.map(scene.network.place),
      { train } = card;
    const at = train ? scene.network.place([train.x, train.y]) : way[0];
    chosen.lines = way.length ? [way] : [];
    this.#stale = true;
    if (chosen.unseen && at && this.chart.follow(way.length > 1 ? way : [at, at])) {
      this.#drawnVersion = -1;
      this.refresh();
    }
    if (at) this.#bringIntoView(at, $("follow").checked);
  }

  /** Look at the point of what is chosen, if it is out of view: when it is new, and then only `always`. */
  #bringIntoView(point, always = false) {
    const { camera, chosen } = this;
    if (chosen.unseen) $("side").scrollTop = 0;
    if ((chosen.unseen || always) && !inside(point, camera.box)) {
      this.fitted = false;
      camera.look(point);
    }
    chosen.unseen = false;
  }

  /** Subscribe to what is in view, in no more detail than can be seen. */
  async #watch() {
    const { camera, scene, shown } = this;
    const few = scene.trains.size <= MANY_TRAINS;
    const fields = [...ALWAYS, ...["switches", "signals"].filter((kind) => shown[kind].length)];
    if (shown.crossings.length) fields.push("barriers");
    if (few && camera.scale > 0.1) fields.push("vehicles");
    // On a coarse grid, so that a small move of the camera changes nothing.
    const pitch = 2 ** Math.ceil(Math.log2(camera.width / camera.scale / 8));
    const box = grown(camera.box, NEARBY_M + pitch).map((edge) => Math.round(edge / pitch) * pitch);
    const options = { fields, region: scene.network.region(box), rate: few ? 15 : 4 };
    if (JSON.stringify(options) === this.#watched) return;
    this.#watched = JSON.stringify(options);
    await this.relay.call("subscribe", [], options);
  }

  #furnish() {
    this.shown = furniture(this.scene.network, this.camera, this.chart.line.termini);
    this.traffic.labels.forget();
  }

  #paint(now) {
    const { camera, scene } = this;
    const moved = scene.glide(now);
    const followed = $("follow").checked && scene.trains.get(this.selected);
    if (followed) {
      this.fitted = false;
      camera.look(followed.body.at(-1));
    }
    if (this.#drawnVersion !== camera.version) {
      this.#drawnVersion = camera.version;
      this.#furnish();
      const buttons = [$("zoom").offsetLeft, $("zoom").offsetTop, camera.width, camera.height];
      this.#reserved = [buttons, ...drawBackdrop($("backdrop"), camera, scene.network, this.chart.line)];
      this.#stale = true;
    }
    if (moved || this.#stale) {
      this.#stale = false;
      this.traffic.draw(scene, this.shown, this.chosen, this.#reserved);
      this.paints++;
    }
  }
}
