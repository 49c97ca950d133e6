// The name and the colour of each train, as the relay gives them to every page.

import { INK } from "./look.js";

/** Endless flows bring endless ids. Those that are still wanted are soon given again. */
const MOST_TRAINS = 200_000;
const known = new Map();

export function learn(rows) {
  if (known.size > MOST_TRAINS) known.clear();
  for (const { id, name, colour } of rows) known.set(id, { name, colour });
}

export const nameOf = (id) => known.get(id)?.name ?? id;
export const livery = (id) => known.get(id)?.colour ?? INK.quiet;
