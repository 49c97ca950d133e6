// Making and changing elements. Names from a scenario only ever become text nodes.

const NOTICE_MS = 6000;

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function write(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

const rowsOf = new WeakMap();

/**
 * Give an element one child for each item, which `show` brings up to date. A child stays with its
 * `key` from one time to the next, so that neither the focus nor a click goes to another item.
 */
export function list(parent, items, { key, make, show }) {
  const old = rowsOf.get(parent) ?? new Map(),
    rows = new Map();
  for (const item of items) {
    let name = key(item);
    while (rows.has(name)) name += "'";
    rows.set(name, old.get(name) ?? make(item));
    show(rows.get(name), item);
  }
  for (const [name, row] of old) if (!rows.has(name)) row.remove();
  [...rows.values()].forEach((row, index) => {
    if (parent.children[index] !== row) parent.insertBefore(row, parent.children[index] ?? null);
  });
  rowsOf.set(parent, rows);
}

/** Fill a `dl` with those of some facts that have a value. */
export function showFacts(target, facts) {
  const stated = Object.entries(facts).filter(([, value]) => value);
  target.replaceChildren(
    ...stated.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]),
  );
}

let noticeTimer;

export function notify(text, refusal = false) {
  const notice = Object.assign($("notice"), { textContent: text, hidden: false });
  notice.classList.toggle("refusal", refusal);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (notice.hidden = true), NOTICE_MS);
}

/** Show a refusal of the relay's. Any other error is a fault of the page. */
export function complain(error) {
  if (error instanceof Error) reportError(error);
  else notify(error.message, true);
}

/** Say what is under the pointer, at a pixel of a canvas. */
export function showTip(canvas, text, pixel) {
  const tip = Object.assign($("tip"), { textContent: text, hidden: !text });
  canvas.classList.toggle("pointing", Boolean(text));
  if (!text) return;
  const { left, top } = canvas.getBoundingClientRect();
  const x = Math.min(left + pixel[0] + 14, innerWidth - tip.offsetWidth - 4);
  tip.style.translate = `${x}px ${top + pixel[1] - 36}px`;
}
