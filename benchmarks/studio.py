"""How long the studio takes from a slider's move to its redrawn panels, and to its 3-D view.

Usage: python benchmarks/studio.py [--browser | --starter] [SCENE...]

Without --browser the times are the server's CPU time, until all is queued for the socket. With it
they are headless Chromium's, from a key press on a slider to the page's new frame and waveforms.
Either way the starter model answers, and is trained first if need be. --starter scores it instead.
"""

import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from stripescan.scenes import load_scene
from stripescan.sim import VirtualScanner
from stripescan.workflows.measure import measure
from stripescan.workflows.studio.design import POSTURE
from stripescan.workflows.studio.design_page import DesignPage

MOVES = 5
_TIMER = """() => new Promise(done => {
  const old = document.querySelector('img[src^=blob]').src, start = performance.now();
  new MutationObserver((_, watcher) => {
    if (document.querySelector('img[src^=blob]').src === old) return;
    watcher.disconnect();
    done(performance.now() - start);
  }).observe(document.body, {subtree: true, attributes: true});
  const press = new KeyboardEvent('keydown', {key: 'ArrowUp', bubbles: true});
  document.activeElement.dispatchEvent(press);
})"""


@contextmanager
def ready_page(scene: str) -> Iterator[DesignPage]:
    """A design page whose starter model is trained and whose kernels are loaded."""
    with tempfile.TemporaryDirectory() as out, DesignPage(load_scene(scene), None, out) as page:
        page.update()
        while page.starter.is_training:
            time.sleep(1)
        page.update()
        yield page


def server_times(scene: str) -> dict[str, np.ndarray]:
    """For each knob, the milliseconds (moves, 2) until the panels and until the 3-D view."""
    with ready_page(scene) as page:
        marks, show_panels = [], page.screen.show_panels
        page.screen.show_panels = lambda *a: (show_panels(*a), marks.append(time.process_time()))
        design = page.design
        moves = {
            key: [design.values[key] + n * knob.step for n in range(1, MOVES + 1)]
            for key, knob in design.knobs.items()
        }
        times = {}
        for key, values in (moves | {POSTURE: design.postures[1 : MOVES + 1]}).items():
            rows = []
            for value in values:
                start = time.process_time()
                page.wish(key, value)
                page.update()
                rows.append((marks[-1] - start, time.process_time() - start))
            times[key] = 1000 * np.array(rows)
        return times


def browser_times(scene: str) -> dict[str, np.ndarray]:
    """For each slider, the milliseconds (moves, 1) until the page has the new frame."""
    from playwright.sync_api import sync_playwright

    with ready_page(scene) as page, sync_playwright() as playwright:
        threading.Thread(target=page.run, daemon=True).start()
        flags = ["--enable-unsafe-swiftshader", "--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        tab = browser.new_page(viewport={"width": 1100, "height": 700})
        tab.goto(page.url)
        tab.wait_for_selector("#answer strong")
        times = {}
        for key, slider in zip(page.design.knobs, tab.get_by_role("slider").all(), strict=False):
            slider.focus()
            rows = []
            for _ in range(3):
                tab.wait_for_timeout(400)
                rows.append([tab.evaluate(_TIMER)])
            times[key] = np.array(rows)
        page.stop()
        return times


def starter_accuracy(scene: str, count: int = 560) -> float:
    """The share of a scene's scans that the starter model labels rightly."""
    scanner = VirtualScanner(load_scene(scene), seed=1)
    with ready_page(scene) as page:
        model, shots = page.starter.models.points, map(scanner.shot, range(count))
        return np.mean(
            [model.classify(measure(scanner, s)).label == s.subject.label for s in shots]
        )


if __name__ == "__main__":
    times_of = browser_times if "--browser" in sys.argv else server_times
    for scene in [word for word in sys.argv[1:] if word[0] != "-"] or ["reference", "lobby"]:
        if "--starter" in sys.argv:
            print(f"{scene}: {starter_accuracy(scene):.1%}")
            continue
        print(f"{scene}: median (greatest) ms")
        for key, rows in times_of(scene).items():
            print(f"  {key:18}", *(f"{np.median(c):6.0f} ({c.max():3.0f})" for c in rows.T))
