// The top of the page: the clock, the tally and the alarms.

import { $, write } from "./dom.js";
import { nameOf } from "./fleet.js";
import { clockText, count } from "./look.js";

export function showStatus({ time, playing, factor, waiting_for: waitingFor }, deadlocks) {
  write($("clock"), clockText(time));
  write($("play"), playing ? "Pause" : "Play");
  write($("factor"), `${+factor.toPrecision(3)}×`);
  const alarms = deadlocks.map((trains) => `Deadlock: ${trains.map(nameOf).join(", ")}`);
  if (playing && waitingFor.length) alarms.push(`The clock waits for ${waitingFor.join(", ")}`);
  write($("alarm"), alarms.join(" · "));
  document.body.classList.remove("lost");
}

export function showTally({ ids, speed, passengers, trains }) {
  const aboard = passengers.reduce((sum, n) => sum + n, 0),
    late = trains.filter((train) => train.late).length;
  const parts = [count(ids.length, "train"), `${speed.filter(Boolean).length.toLocaleString("en")} moving`];
  parts.push(late && `${late.toLocaleString("en")} late`, aboard && count(aboard, "passenger"));
  write($("tally"), parts.filter(Boolean).join(" · "));
}

/** Mark a page that may only read, and take away the controls that would be refused. */
export function showWatching(watching) {
  document.body.classList.toggle("watching", watching);
  for (const id of ["play", "slower", "faster"]) $(id).disabled = watching;
}

export function showLost(reason) {
  write($("alarm"), `Not connected. ${reason}`);
  document.body.classList.add("lost");
}
