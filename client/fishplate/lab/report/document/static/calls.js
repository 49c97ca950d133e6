// Finding a train, and showing its calls. Every cell comes as text from the page's data.

class Calls {
  constructor({ headings, trains, first }, diagrams) {
    Object.assign(this, { headings, trains, diagrams });
    this.form = document.querySelector("#finder");
    this.shown = document.querySelector("#shown");
    const input = this.form.elements.train;
    input.list.append(
      ...[...new Set(trains.flatMap((train) => train.names))].map((n) => new Option(n)),
    );
    input.addEventListener("input", () => this.find(input.value));
    this.form.addEventListener("submit", (event) => event.preventDefault());
    this.form.elements.diagram.addEventListener("click", () => {
      this.choose(this.index);
      this.diagram.zoomTo(this.index);
    });
    for (const button of document.querySelectorAll("button[data-train]")) {
      button.addEventListener("click", () => {
        this.choose(Number(button.dataset.train));
        this.form.closest("section").scrollIntoView();
      });
    }
    this.show(first);
  }

  /** Show the train that has a name or id, or else the first with that in one. */
  find(typed) {
    const wanted = typed.trim().toLowerCase();
    const first = (fits) =>
      this.trains.findIndex(({ id, names }) => [...names, id].some((n) => fits(n.toLowerCase())));
    const tests = [(n) => n === wanted, (n) => n.startsWith(wanted), (n) => n.includes(wanted)];
    const index = tests.map(first).find((each) => each >= 0);
    if (index !== undefined) return this.choose(index);
    this.form.elements.diagram.hidden = true;
    this.shown.replaceChildren(made("p", `No train is called “${typed.trim()}”.`));
  }

  choose(index) {
    this.show(index);
    for (const diagram of this.diagrams) diagram.highlight(index);
  }

  show(index) {
    const { title, about, calls, late } = this.trains[index];
    this.index = index;
    this.diagram = this.diagrams.find((diagram) => diagram.has(index));
    this.form.elements.diagram.hidden = !this.diagram;
    const columns = [...this.headings.keys()].filter((i) => calls.some((call) => call[i]));
    const row = (tag, cells, isLate) =>
      made(
        "tr",
        columns.map((i) => {
          const { words, delay } = this.headings[i];
          return made(tag, cells[i], words ? "words" : delay && isLate ? "late" : "");
        }),
      );
    const table = made("table", [
      made("thead", [
        row(
          "th",
          this.headings.map((heading) => heading.text),
        ),
      ]),
      made(
        "tbody",
        calls.map((call, i) => row("td", call, late.includes(i))),
      ),
    ]);
    this.shown.replaceChildren(made("h3", title), made("p", about), made("div", [table], "table"));
    markWideTables();
  }
}

function made(tag, content, className = "") {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...[content].flat());
  return element;
}
