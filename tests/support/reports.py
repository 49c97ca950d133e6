"""A report's page in headless Chromium."""

from itertools import count

from support.waiting import eventually

_NUMBERS = count()


class Report:
    """A page once it has drawn its plots, with all that it requested and complained of."""

    def __init__(self, browser, folder, html, width=1280, height=900, **options):
        self.file = folder / f"report{next(_NUMBERS)}.html"
        self.file.write_text(html, encoding="utf-8")
        self.page = page = browser.new_page(viewport={"width": width, "height": height}, **options)
        self.errors, self.requests = [], []
        page.on("pageerror", lambda error: self.errors.append(error.stack))
        page.on("console", lambda message: self.errors.append(message.text))
        page.on("request", lambda request: self.requests.append(request.url))
        page.goto(self.file.as_uri())
        page.wait_for_selector("main:not([aria-busy])", timeout=120_000)
        self.diagram = page.locator("#plot-0")

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def text(self, selector):
        return " ".join(self.page.locator(selector).first.inner_text().split())

    def table(self, selector):
        """The rows of the first table there, by heading."""
        head, *rows = self.page.locator(f"{selector} table").first.evaluate(
            "table => [...table.rows].map((row) => [...row.cells].map((cell) => cell.textContent))"
        )
        return [dict(zip(head, row, strict=True)) for row in rows]

    def facts(self, selector="header"):
        """By name, each tile's figure and note."""
        tiles = self.page.locator(f"{selector} .tiles > div").evaluate_all(
            "tiles => tiles.map((tile) => [...tile.children].map((part) => part.textContent))"
        )
        return {name: (value, note) for name, value, note in tiles}

    def traces(self, plot="#plot-0"):
        return self.page.locator(plot).first.evaluate("plot => plot.data")

    def boxes(self, selector):
        """Where on the page each of some elements is."""
        return self.page.locator(selector).evaluate_all(
            "all => all.map((each) => each.getBoundingClientRect().toJSON())"
        )

    def pixel(self, clock, place):
        """Where in the window a time, such as 00:01:10, and a place of the first diagram are."""
        self.diagram.scroll_into_view_if_needed()
        return self.diagram.evaluate(
            """(plot, [clock, place]) => {
              const { xaxis, yaxis } = plot._fullLayout;
              const { left, top } = plot.querySelector(".nsewdrag").getBoundingClientRect();
              const day = xaxis.range[1].slice(0, 10);
              return [left + xaxis.d2p(`${day} ${clock}`), top + yaxis.d2p(place)];
            }""",
            [clock, place],
        )

    def drag(self, start, end):
        self.page.mouse.move(*self.pixel(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.pixel(*end), steps=3)
        self.page.mouse.up()

    def until(self, condition):
        return eventually(
            condition, lambda: f"never true; {self.errors}", lambda: self.page.wait_for_timeout(25)
        )
