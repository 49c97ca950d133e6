// The controls: what each click and key does.

import { steer } from "./camera.js";
import { carryOut } from "./deeds.js";
import { $, notify, showTip } from "./dom.js";
import { nameOf } from "./fleet.js";
import { inside, onto } from "./polyline.js";
import { stretchAt } from "./stretches.js";
import { Viewer } from "./viewer.js";

const FACTORS = [0.1, 0.25, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000];
const ZOOM = 1.6;
/** What Find goes to is shown at least this large, in pixels to a metre. */
const FOUND_SCALE = { station: 0.25, signal: 1.5, switch: 1.5 };
const ON_TRACK_M = 0.5;

export const viewer = new Viewer();
const { camera } = viewer;
const act = (...deed) => carryOut(viewer, ...deed);

function zoom(factor) {
  viewer.fitted = false;
  camera.move(factor);
}

function letGo() {
  viewer.fitted = $("follow").checked = false;
}

function pan(east, south) {
  letGo();
  camera.move(1, [80 * east, 80 * south], [0, 0]);
}

function thingAt(pixel) {
  return pixel && viewer.paints && viewer.scene.frame
    ? viewer.traffic.pick(pixel, viewer.scene, viewer.shown)
    : null;
}

/** The closure that is as near to a point as any track is, if there is one. */
function closureAt(point) {
  const { network, closures } = viewer.scene,
    reach = network.nearestTrack([point]).aside + ON_TRACK_M;
  return closures.find(({ lines }) => lines.some((points) => onto(point, points).aside < reach));
}

function chooseTrack(point) {
  const closure = closureAt(point);
  viewer.choose({
    kind: closure ? "closure" : "track",
    point,
    ...(closure ?? stretchAt(viewer.scene.network, point)),
  });
}

function click(pixel) {
  const thing = thingAt(pixel),
    deed = { switch: "throwSwitch", signal: "workSignal" }[thing?.kind];
  showTip($("traffic"), "");
  if (deed && !viewer.watching) act(deed, thing.id);
  else if (thing?.kind === "track") chooseTrack(thing.point);
  else viewer.choose(thing && { kind: thing.kind, id: thing.id });
}

function describe({ kind, id, point }) {
  const { network, signals, switches } = viewer.scene;
  if (kind === "train") return nameOf(id);
  if (kind === "station") return network.stations.find((station) => station.id === id).name;
  if (kind === "track") return closureAt(point) ? "Closed track" : "";
  if (viewer.watching) return `${kind === "signal" ? "Signal" : "Switch"} ${id}`;
  if (kind === "signal")
    return `Signal ${id}: click to ${signals.get(id)?.held ? "hand it back" : "hold it at red"}`;
  const train = switches.get(id)?.locked_by;
  return `Switch ${id}: ${train ? `locked by ${nameOf(train)}` : "click to throw it"}`;
}

function hover(pixel) {
  const thing = thingAt(pixel);
  showTip($("traffic"), thing ? describe(thing) : "", pixel);
}

/** Choose the next or the previous of the trains in the list, or of the signals or switches in view. */
function chooseNext(kind, step) {
  const inView = (things) =>
    things.filter(({ at }) => inside(at, camera.box)).sort((a, b) => a.at[0] - b.at[0]);
  const { signals, switches } = viewer.scene.network;
  const things = kind === "train" ? viewer.roster.trains : inView(kind === "signal" ? signals : switches);
  if (!things.length)
    return notify(kind === "train" ? "There are no trains." : `There is no ${kind} in view.`);
  const index = things.findIndex(({ id }) => viewer.chosen?.kind === kind && viewer.chosen.id === id);
  viewer.choose({ kind, id: things.at(index < 0 ? Math.min(step, 0) : (index + step) % things.length).id });
}

function endSearch() {
  $("filter").value = "";
  $("filter").blur();
  viewer.find();
}

function goTo(thing) {
  endSearch();
  viewer.choose(thing);
  const { at, platforms } = viewer.chosen;
  if (!at && !platforms) return;
  letGo();
  camera.look(
    at ?? platforms[0],
    viewer.scene.network.drawn ? camera.scale : Math.max(camera.scale, FOUND_SCALE[thing.kind]),
  );
}

function showList(dispatch) {
  $("roster").hidden = dispatch;
  $("dispatch").hidden = !dispatch;
  $("show-trains").setAttribute("aria-pressed", !dispatch);
  $("show-dispatch").setAttribute("aria-pressed", dispatch);
  viewer.refresh();
}

const BUTTONS = {
  play: () => act("playOrPause"),
  slower: () => act("changeFactor", (now) => FACTORS.findLast((factor) => factor < now)),
  faster: () => act("changeFactor", (now) => FACTORS.find((factor) => factor > now)),
  "zoom-in": () => zoom(ZOOM),
  "zoom-out": () => zoom(1 / ZOOM),
  fit: () => viewer.fit(),
  enlarge: () => {
    $("enlarge").setAttribute("aria-pressed", document.body.classList.toggle("charting"));
    viewer.refresh();
  },
  "show-trains": () => showList(false),
  "show-dispatch": () => showList(true),
  deselect: () => viewer.choose(null),
  dismiss: () => viewer.choose(null),
  "hand-back": () => act("setSpeed", viewer.selected, null),
};
const KEYS = {
  " ": BUTTONS.play,
  "[": BUTTONS.slower,
  "]": BUTTONS.faster,
  "+": BUTTONS["zoom-in"],
  "-": BUTTONS["zoom-out"],
  0: BUTTONS.fit,
  d: BUTTONS.enlarge,
  m: () => showList($("dispatch").hidden),
  f: () => $("follow").click(),
  "/": () => $("filter").focus(),
  t: () => chooseNext("train", 1),
  T: () => chooseNext("train", -1),
  s: () => chooseNext("signal", 1),
  S: () => chooseNext("signal", -1),
  w: () => chooseNext("switch", 1),
  W: () => chooseNext("switch", -1),
  c: () => chooseTrack(camera.centre),
  Enter: () => viewer.chosen && !viewer.selected && !$("thing").hidden && $("work").click(),
  Escape: BUTTONS.deselect,
  ArrowLeft: () => pan(-1, 0),
  ArrowRight: () => pan(1, 0),
  ArrowUp: () => pan(0, -1),
  ArrowDown: () => pan(0, 1),
};
/** The keys that belong to what has the focus, by a selector for that. */
const THEIRS = { Enter: "button, select, input", ArrowUp: "select", ArrowDown: "select" };

/** Whether a key is the page's. In a box for text only Escape is, and in one for a number Space is too. */
function isOurs({ key, target, ctrlKey, metaKey }) {
  if (ctrlKey || metaKey || !Object.hasOwn(KEYS, key) || !viewer.roster) return false;
  if (key === "Escape") return true;
  if (target === $("filter") || (target === $("target") && key !== " ")) return false;
  return !(THEIRS[key] && target.matches(THEIRS[key]));
}

document.onkeydown = (event) => {
  if (!isOurs(event)) return;
  event.preventDefault();
  if (event.key === "Escape" && (event.target === $("filter") || $("filter").value)) return endSearch();
  if (event.repeat && [" ", "Enter"].includes(event.key)) return;
  const before = viewer.chosen;
  KEYS[event.key]();
  if (viewer.chosen !== before) event.target.blur(); // so that Enter goes to what was chosen
};
document.onkeyup = (event) => {
  if (event.key === " " && isOurs(event)) event.preventDefault(); // else it presses what has the focus
};
for (const [id, action] of Object.entries(BUTTONS)) $(id).onclick = action;
$("side").onclick = ({ target }) => {
  const { thing, deed } = target.closest("button") ?? {};
  if (deed) act(...deed);
  else if (thing && target.closest("#found")) goTo(thing);
  else if (thing) viewer.choose(thing);
};
$("drive").onsubmit = (event) => {
  event.preventDefault();
  act("setSpeed", viewer.selected, $("target").valueAsNumber / 3.6);
  $("target").blur();
};
$("search").onsubmit = (event) => {
  event.preventDefault();
  if ($("filter").value.trim()) $("matches").querySelector("button")?.click();
};
$("filter").oninput = () => viewer.find();
$("span").onchange = () => viewer.refresh();

steer(camera, $("traffic"), { onClick: click, onHover: hover, onDrag: letGo });
$("traffic").addEventListener("wheel", () => (viewer.fitted = false), { passive: true });
const traceAt = ({ offsetX, offsetY }) => viewer.chart?.diagram.pick([offsetX, offsetY]);
$("diagram").onpointermove = (event) =>
  showTip($("diagram"), traceAt(event)?.name ?? "", [event.offsetX, event.offsetY]);
$("diagram").onpointerleave = () => showTip($("diagram"), "");
$("diagram").onclick = (event) => {
  const trace = traceAt(event);
  if (trace) viewer.choose({ kind: "train", id: trace.id, name: trace.name });
};

new ResizeObserver(() => {
  if (!$("map").clientWidth) return;
  camera.resize($("map").clientWidth, $("map").clientHeight);
  if (viewer.fitted) viewer.fit();
}).observe($("map"));
new ResizeObserver(() => viewer.drawChart()).observe($("diagram"));
viewer.run();
