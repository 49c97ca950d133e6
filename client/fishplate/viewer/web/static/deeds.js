// What the page can do to the railway. Each deed sends its commands, and says what came of them.

import { complain, notify } from "./dom.js";
import { nameOf } from "./fleet.js";

const DEEDS = {
  async playOrPause({ relay }) {
    await relay.call((await relay.call("getStatus")).playing ? "pause" : "play");
  },

  /** `next` picks the factor that follows the present one, if any does. */
  async changeFactor({ relay }, next) {
    const factor = next((await relay.call("getStatus")).factor);
    if (factor) await relay.call("setFactor", [factor]);
  },

  async setSpeed({ relay }, train, speed) {
    await relay.call("setSpeed", [train, speed]);
  },

  async throwSwitch({ relay }, id) {
    return `Switch ${id} is now ${(await relay.call("toggleSwitch", [id])).position}.`;
  },

  async workSignal({ relay }, id) {
    const mode = (await relay.call("getSignal", [id])).held ? "auto" : "red";
    const { held, cleared_for: train } = await relay.call("setSignal", [id, mode]);
    if (!held) return `Signal ${id} is automatic.`;
    if (!train) return `Signal ${id} is held at red.`;
    return `Too late for ${nameOf(train)}, which cannot stop and will pass signal ${id}. It goes to red behind that train.`;
  },

  async close(viewer, { parts }) {
    const keeping = new Set();
    for (const part of parts) {
      for (const train of (await viewer.relay.call("closeTrack", part)).keep_authority)
        keeping.add(nameOf(train));
    }
    viewer.choose(null);
    const late = keeping.size
      ? ` Too late for ${[...keeping].join(" and ")}, which may still run over it.`
      : "";
    return `The track is closed.${late}`;
  },

  async open(viewer, { parts }) {
    for (const part of parts) await viewer.relay.call("openTrack", part);
    if (viewer.chosen?.kind === "closure") viewer.choose(null);
    return "The track is open again.";
  },

  async breakDown({ relay }, train) {
    await relay.call("breakDown", [train]);
    return `${nameOf(train)} has broken down, and will stand until it is repaired.`;
  },

  async repair({ relay }, train) {
    await relay.call("repair", [train]);
    return `${nameOf(train)} is repaired.`;
  },

  async letGoFirst({ relay }, train, other, time) {
    await relay.call("letGoFirst", [train, other, time]);
    return `${nameOf(train)} now goes before ${nameOf(other)}.`;
  },

  async liftOrder({ relay }, at) {
    await relay.call("liftOrder", [at]);
    return "The dispatcher chooses the order there again.";
  },
};

let queue = Promise.resolve();

/** Do a deed after those before it, so that quick presses add up, and say what came of it. */
export function carryOut(...deed) {
  queue = queue.then(() => attempt(...deed));
}

async function attempt(viewer, name, ...args) {
  try {
    const outcome = await DEEDS[name](viewer, ...args);
    if (outcome) notify(outcome);
    viewer.refresh();
  } catch (error) {
    complain(error);
  }
}
