// The lists beside the map: trains, what Find has found, meets, orders and closed track.
//
// A button that chooses something has that as its `thing`. One that sends a command has a `deed`.

import { $, element, list, write } from "./dom.js";
import { livery, nameOf } from "./fleet.js";
import { count, distanceText } from "./look.js";
import { lengthOf } from "./polyline.js";

const MOST_ROWS = 100;
/** Of those, this many are kept for trains that have yet to enter. */
const MOST_TO_COME = 20;
const MOST_OF_A_KIND = 10;

const part = (tag, className) => element(tag, { className });

/** Rows of trains, or of other things with a `kind`. */
export function showRows(parent, rows, chosen) {
  list(parent, rows, {
    key: ({ kind = "train", id }) => `${kind} ${id}`,
    make: () =>
      element(
        "li",
        {},
        element(
          "button",
          {},
          part("i", "swatch"),
          ...["id", "late", "doing"].map((name) => part("span", name)),
        ),
      ),
    show: ({ firstChild: button }, { kind = "train", id, name, colour, late, doing, entered }) => {
      button.thing = { kind, id };
      button.style.setProperty("--livery", colour ?? "transparent");
      button.classList.toggle("to-come", entered === false);
      button.setAttribute("aria-current", kind === chosen?.kind && id === chosen.id);
      [name, late ? `${late} min` : "", doing].forEach((text, i) => write(button.children[i + 1], text));
    },
  });
}

export function showRoster({ trains }, chosen) {
  const { running = [], toCome = [] } = Object.groupBy(trains, ({ entered }) =>
    entered ? "running" : "toCome",
  );
  if (trains.length > MOST_ROWS) running.sort((a, b) => Boolean(b.late) - Boolean(a.late));
  const rows = running.slice(0, MOST_ROWS - Math.min(toCome.length, MOST_TO_COME));
  rows.push(...toCome.slice(0, MOST_ROWS - rows.length));
  showRows($("trains"), rows, chosen);
  const more = trains.length - rows.length;
  write(
    $("more"),
    more ? `and ${more.toLocaleString("en")} more` : trains.length ? "" : "No train is due within the hour.",
  );
}

/** Without case or accents, so that "koln" finds Köln. */
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** What has some text in its name, exact matches first. `later` is null until the timetable has been searched. */
export function showFound(text, network, trains, later) {
  const wanted = plain(text),
    has = ({ name }) => plain(name).includes(wanted);
  const of = (kind, things) => things.map(({ id, name = id }) => ({ kind, id, name, doing: kind }));
  const kinds = [
    [...trains.filter((train) => has(train) || train.id === text), ...(later ?? [])],
    of("station", network.stations).filter(has),
    of("signal", network.signals).filter(has),
    of("switch", network.switches).filter(has),
  ];
  const exactFirst = (a, b) => (plain(b.name) === wanted) - (plain(a.name) === wanted);
  const rows = kinds.flatMap((found) => found.sort(exactFirst).slice(0, MOST_OF_A_KIND)).sort(exactFirst);
  showRows($("matches"), rows, null);
  const more = kinds.flat().length - rows.length;
  const nothing = later ? `No train, station, signal or switch matches “${text}”.` : "Looking…";
  write($("unmatched"), !rows.length ? nothing : more ? `and ${count(more, "other")}` : "");
}

/** Rows of words, each with a button that sends a command. */
function showDeeds(parent, rows) {
  list(parent, rows, {
    key: (row) => row.key,
    make: () => element("li", {}, element("button", { className: "words" }), part("button", "control")),
    show: ({ children: [words, button] }, { text, thing, label, deed, colour }) => {
      write(Object.assign(words, { thing }), text);
      write(Object.assign(button, { deed }), label);
      button.style.setProperty("--livery", colour ?? "inherit");
    },
  });
  parent.closest("section").classList.toggle("empty", !rows.length);
}

export const atPlace = (place) => (place.startsWith("near ") ? place : place && `at ${place}`);
const sentence = (...words) => words.filter(Boolean).join(" ");

export function showMeets({ meets, orders }) {
  showDeeds(
    $("meets"),
    meets.map(({ first, second, time, when, place, lasts }) => ({
      key: `${first} ${second}`,
      text: sentence(`${when} ·`, nameOf(second), "waits", lasts, "for", nameOf(first), atPlace(place)),
      thing: { kind: "train", id: second },
      label: "Go first",
      colour: livery(second),
      deed: ["letGoFirst", second, first, time],
    })),
  );
  showDeeds(
    $("orders"),
    orders.map(({ at, first, second, place }) => ({
      key: String(at),
      text: sentence(nameOf(first), "goes before", nameOf(second), atPlace(place)),
      thing: { kind: "train", id: first },
      label: "Lift",
      deed: ["liftOrder", at],
    })),
  );
}

export function describeStretch(network, { lines }) {
  const station = network.nearestStation(lines[0][0]);
  const length = lines.reduce((sum, points) => sum + lengthOf(points), 0);
  return sentence(distanceText(length), "of track", station && `near ${station.name}`);
}

export function showClosures({ network, closures }) {
  showDeeds(
    $("closures"),
    closures.map((stretch) => ({
      key: String(stretch.ends),
      text: describeStretch(network, stretch),
      thing: { kind: "closure", ...stretch },
      label: "Open",
      deed: ["open", stretch],
    })),
  );
}
