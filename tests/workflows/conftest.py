import shutil
from collections import namedtuple
from datetime import date, timedelta

import pytest

FLAGS = [
    *("--enable-unsafe-swiftshader", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
PATIENCE = 120_000
Report = namedtuple("Report", "conclusion inputs date text")


@pytest.fixture(scope="module")
def browser():
    """One headless Chromium, whose waits for a condition last long enough on a busy machine."""
    from playwright.sync_api import expect, sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


# What would make a page hard to read, as a list of sentences.
FLAWS = """() => {
  const flaws = [], page = document.documentElement;
  if (page.scrollWidth > innerWidth) flaws.push(`the page is ${page.scrollWidth} px wide`);
  if (document.querySelector("#conclusion").getBoundingClientRect().bottom > 420)
    flaws.push("the conclusion is not at the top");
  for (const image of document.querySelectorAll("img[src^='data:image/svg']")) {
    const svg = atob(image.src.split(",")[1]), width = svg.match(/viewBox="0 0 ([\\d.]+)/)[1];
    const sizes = [...svg.matchAll(/font(?:-size)?: [^;"]*?([\\d.]+)px/g)].map(found => +found[1]);
    const least = Math.min(...sizes) * image.width / width;
    if (least < 10) flaws.push(`${image.alt} has text of ${least} px`);
    if (svg.includes('id="DejaVu')) flaws.push(`${image.alt} has text as outlines`);
  }
  for (const table of document.querySelectorAll("table")) {
    table.scrollLeft = table.scrollWidth;
    const box = table.getBoundingClientRect();
    for (const cell of table.querySelectorAll("tr > :first-child:not([colspan])")) {
      const name = cell.getBoundingClientRect(), scrolls = table.scrollLeft > 0;
      if (name.left < box.left - 1) flaws.push(`the row ${cell.innerText} loses its name`);
      if (scrolls && name.width > 0.7 * box.width) flaws.push(`${cell.innerText} hides its row`);
    }
    table.scrollLeft = 0;
  }
  return flaws;
}"""


@pytest.fixture
def read_report(browser):
    """Opens a report on a phone and on a laptop, checks it, and gives its parts as text."""

    def read(path):
        with browser.new_page() as tab:
            tab.goto(path.as_uri())
            for width in 390, 1366:
                tab.set_viewport_size({"width": width, "height": 768})
                assert tab.evaluate(FLAWS) == []
            parts = ("#conclusion", "#inputs", "time", "body")
            said = Report(*(" ".join(tab.inner_text(part).split()) for part in parts))
        assert 0 < len(said.conclusion) < 400 and said.inputs
        assert date.today() - date.fromisoformat(said.date) <= timedelta(1)
        return said

    return read
