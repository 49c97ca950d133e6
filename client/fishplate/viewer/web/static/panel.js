// The panel of what is chosen: a train, or a station, a signal, a switch or some track.

import { $, element, list, showFacts, write } from "./dom.js";
import { livery, nameOf } from "./fleet.js";
import { describeStretch, showRows } from "./lists.js";
import { count, distanceText, kmh } from "./look.js";

const MOST_CALLS = 12;

export function hidePanels() {
  $("train").hidden = $("thing").hidden = true;
}

/** Show the relay's `card` of a train. */
export function showTrain({ id, name, train, row, why, broken, blocked_by: blockers, delay, plan }) {
  $("train").hidden = false;
  $("train").style.setProperty("--livery", row.colour);
  write($("name"), name);
  write($("speed"), kmh(train?.speed ?? 0));
  write($("state"), broken ? "broken down" : (train?.state ?? row.doing));
  write($("explanation"), why);
  list($("blockers"), blockers, {
    key: String,
    make: (other) => element("button", { thing: { kind: "train", id: other } }),
    show: (button, other) => {
      write(button, nameOf(other));
      button.style.setProperty("--livery", livery(other));
    },
  });

  const stop = plan.find(({ waits }) => !waits),
    signal = train?.ahead.find(({ kind }) => kind === "signal");
  showFacts($("facts"), {
    "Next stop": stop?.place,
    Due: stop?.due,
    Expected: stop?.expected,
    Delay: delay,
    "Next signal": signal && `${signal.aspect.replace("_", " ")} in ${distanceText(signal.distance)}`,
    Authority: train && distanceText(train.authority),
    "Speed limit": train && `${kmh(train.speed_limit)} km/h`,
    "Speed set": train && train.target_speed !== null && `${kmh(train.target_speed)} km/h`,
    Gradient: train?.gradient && `${(train.gradient * 1000).toFixed(1)} ‰`,
    Length: train && `${distanceText(train.length)}, ${count(train.vehicles.length, "vehicle")}`,
    Passengers: train?.passengers,
  });
  $("drive").hidden = !train;
  $("hand-back").disabled = !train || (train.target_speed === null && train.throttle === null);
  write(
    Object.assign($("break"), { deed: [broken ? "repair" : "breakDown", id] }),
    broken ? "Repair" : "Break down",
  );
  showPlan(id, plan);
}

function showPlan(id, plan) {
  $("plan").hidden = !plan.length;
  $("plan").classList.toggle("untimed", !plan.some(({ due }) => due));
  const cells = (...names) => names.map((className) => element("td", { className }));
  list($("calls"), plan, {
    key: ({ place, waits, other }) => (waits ? `wait ${other}` : `call ${place}`),
    make: ({ waits }) => {
      const row = element(
        "tr",
        { className: waits ? "wait" : "" },
        ...cells("place", "due", "expected", "late"),
      );
      row.firstChild.append(element("span"), " ", element("button", { className: "control" }, "Go first"));
      return row;
    },
    show: ({ children: [first, ...others] }, { place, due, expected, late, waits, other, time }) => {
      write(first.firstChild, waits ? [waits, place].filter(Boolean).join(", ") : place);
      Object.assign(first.lastChild, { hidden: !other, deed: ["letGoFirst", id, other, time] });
      [due, expected, late].forEach((text, i) => write(others[i], text));
    },
  });
}

function showThing({ title, facts = {}, label = "", deed = null, trains = [] }) {
  $("thing").hidden = false;
  write($("title"), title);
  showFacts($("particulars"), facts);
  write(Object.assign($("work"), { hidden: !deed, deed }), label);
  showRows($("due"), trains, null);
}

export function showStation({ name, ids }, trains, waiting) {
  const people = ids.reduce((sum, id) => sum + (waiting[id] > 0 ? waiting[id] : 0), 0);
  const facts = { "People waiting": people, "Trains due": trains.length || "none" };
  showThing({ title: name, facts, trains: trains.slice(0, MOST_CALLS) });
}

export function showSignal({ id, aspect, held, cleared_for: cleared }) {
  showThing({
    title: `Signal ${id}`,
    facts: {
      Shows: aspect.replace("_", " "),
      "Cleared for": cleared && nameOf(cleared),
      Held: held && (cleared ? `once ${nameOf(cleared)} has passed` : "at red"),
    },
    label: held ? "Hand it back" : "Hold at red",
    deed: ["workSignal", id],
  });
}

export function showSwitch({ id, position, locked_by: train }) {
  const facts = { Lies: position, "Locked by": train && nameOf(train) };
  showThing({ title: `Switch ${id}`, facts, label: "Throw it", deed: ["throwSwitch", id] });
}

export function showStretch(network, stretch) {
  const [state, label, deed] =
    stretch.kind === "closure" ? ["Closed", "Open it", "open"] : ["Open", "Close it", "close"];
  showThing({
    title: "Track",
    facts: { [state]: describeStretch(network, stretch) },
    label,
    deed: [deed, stretch],
  });
}
