import io
import threading
import time
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect


def _until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found


@pytest.fixture(scope="session")
def until():
    """Waits for a function to give something true, and returns that."""
    return _until


@pytest.fixture(scope="session")
def running():
    """Serves a page, and runs it in a thread."""

    @contextmanager
    def run(page):
        with page:
            thread = threading.Thread(target=page.run, daemon=True)
            thread.start()
            try:
                yield page
            finally:
                page.stop()
                thread.join(120)
            assert not thread.is_alive()

    return run


# Software WebGL would take most of these tests' time, so it draws only for those that look.
BLINKERS = """
for (const name of ["drawArrays", "drawElements", "drawElementsInstanced", "clear"]) {
  const draw = WebGL2RenderingContext.prototype[name];
  WebGL2RenderingContext.prototype[name] = function (...values) {
    if (window.isWatched) draw.apply(this, values);
  };
}"""


# A busy page runs its timers late, and viser then drops messages. This makes that certain.
BUSY = """
const later = setTimeout;
window.setTimeout = (run, delay = 0, ...values) =>
  later(run, window.isBusy && delay ? delay + 3000 : delay, ...values);"""


class User:
    """Someone at a laptop, with a mouse and a keyboard."""

    KEY_MS, SCALE = 140, 0.5

    def __init__(self, tab):
        self.tab = tab

    def field(self, label):
        return self.tab.locator(
            f"xpath=//label[.='{label}']/following::input[not(@type='hidden')][1]"
        )

    def number(self, label):
        return float(self.field(label).input_value())

    def button(self, name):
        return self.tab.get_by_role("button", name=name)

    def middle(self, locator):
        box = locator.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def click(self, name, count=1):
        expect(self.button(name)).to_be_enabled()
        self.tab.mouse.click(*self.middle(self.button(name)), click_count=count, delay=60)

    def drag(self, label, pixels, then=None):
        """Move a slider's thumb in several steps, and `then` at once press a button."""
        thumb = self.tab.locator(f"xpath=//label[.='{label}']/following::*[@role='slider'][1]")
        (x, y), mouse = self.middle(thumb), self.tab.mouse
        target = then and self.middle(self.button(then))
        self.tab.evaluate("busy => window.isBusy = busy", bool(then))
        mouse.move(x, y)
        mouse.down()
        mouse.move(x + pixels, y, steps=5)
        mouse.up()
        if target:
            mouse.click(*target)
            self.tab.evaluate("window.isBusy = false")

    def type(self, label, text, end="Enter"):
        self.tab.mouse.click(*self.middle(self.field(label)))
        self.tab.keyboard.press("Control+a")
        self.tab.keyboard.type(text, delay=self.KEY_MS)
        if end:
            self.tab.keyboard.press(end)

    def choose(self, label, option):
        self.type(label, option[:4], end=None)
        self.tab.get_by_role("option", name=option, exact=True).click()

    def view(self):
        """The 3-D view between the panels, as RGB."""
        self.tab.evaluate("window.isWatched = true")
        middle = {"x": 340, "y": 160, "width": 610, "height": 560}
        return np.asarray(Image.open(io.BytesIO(self.tab.screenshot(clip=middle))).convert("RGB"))

    def sees(self, selector, text):
        expect(self.tab.locator(selector)).to_contain_text(text)


@pytest.fixture(scope="session")
def visiting(running):
    """Serves a page, and opens it at 1366 × 768. It may fetch nothing else."""

    @contextmanager
    def visit(browser, page):
        screen = {"viewport": {"width": 1366, "height": 768}, "device_scale_factor": User.SCALE}
        with running(page), browser.new_page(**screen) as tab:
            asked = []
            tab.set_default_timeout(120_000)
            tab.on("request", lambda request: asked.append(request.url))
            tab.add_init_script(BLINKERS + BUSY)
            tab.goto(page.url)
            expect(tab.locator("#notes")).to_be_attached()
            yield User(tab)
        assert {each for each in asked if not each.startswith(("blob:", "data:"))} == {page.url}

    return visit
