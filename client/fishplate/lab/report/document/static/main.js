// Unpacks the page's data and draws it. The files before this one share its scope.

async function unpacked() {
  const bytes = Uint8Array.from(atob(document.querySelector("#data").text), (c) => c.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

/** Phones show no scroll bar, so say where a table goes on beyond its frame. */
function markWideTables() {
  for (const frame of document.querySelectorAll(".table")) {
    frame.classList.toggle("wide", frame.scrollWidth > frame.clientWidth);
  }
}

async function main() {
  const data = await unpacked();
  let calls = null;
  const plots = data.plots.map((spec, number) => {
    const div = document.querySelector(`#plot-${number}`);
    if (spec.layout.meta !== "diagram") return new Plot(div, spec);
    const note = made("p", [], "chosen");
    div.after(note);
    return new Diagram(div, spec, (train) => {
      if (!calls) return;
      calls.choose(train);
      const link = Object.assign(made("a", "See its calls"), { href: "#calls" });
      note.replaceChildren(`${data.calls.trains[train].title}. `, link);
    });
  });
  for (const plot of plots) await plot.draw();
  if (data.calls)
    calls = new Calls(
      data.calls,
      plots.filter((plot) => plot instanceof Diagram),
    );

  const fit = () => {
    for (const plot of plots) plot.fit();
    markWideTables();
  };
  const page = document.querySelector("main");
  markWideTables();
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(page);
  for (const event of ["beforeprint", "afterprint"]) {
    addEventListener(event, () => {
      document.body.classList.toggle("printing", event === "beforeprint");
      fit();
    });
  }
  // In a notebook's frame, a link to a part of the page would load the notebook's own address.
  page.addEventListener("click", (event) => {
    const anchor = event.target.closest("a[href^='#']")?.getAttribute("href").slice(1);
    if (!anchor) return;
    event.preventDefault();
    document.getElementById(anchor).scrollIntoView();
  });
  page.removeAttribute("aria-busy");
}

main();
