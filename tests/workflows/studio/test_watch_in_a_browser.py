"""The watch page on the emulated bench, in headless Chromium at 1366 × 768."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from stripescan.core.capture import CaptureManifest
from stripescan.workflows.emulators.scanner import Bench
from stripescan.workflows.studio.sources import open_source
from stripescan.workflows.studio.watch_page import WatchPage

SMALL = {"camera.size": [160, 120], "laser.lines": 3}
MARKUP = "<img src=x>"


@contextmanager
def bench_at(rig):
    with Bench("reference", SMALL) as bench:
        bench.save_rig(rig, force=True, latency_ms=[0, 120])
        yield bench


@pytest.fixture(scope="module")
def opened(browser, visiting, tmp_path_factory):
    """A page whose first bench has stopped."""
    folder = tmp_path_factory.mktemp("watch")
    with bench_at(folder / "rig.toml"):
        page = WatchPage(open_source(folder / "rig.toml"), None, folder / "out")
    with visiting(browser, page) as user:
        yield page, user, folder / "rig.toml"


def scan_once(page, user, until):
    before = page.observation
    user.click("One scan")
    until(lambda: page.observation is not before and not page.is_playing)
    user.sees("#notes", page.observation.caption)
    user.sees("#state", "Paused")


def test_scanning_resumes_on_a_bench_that_was_started_again(opened, until):
    page, user, rig = opened
    with bench_at(rig) as bench:
        scan_once(page, user, until)
    rig.unlink()  # as `stripescan bench` does
    user.click("Start")
    user.sees("#fault", "rig.toml")
    with bench_at(rig) as second:
        assert second.camera.url != bench.camera.url
        scan_once(page, user, until)
        expect(user.tab.locator("#fault")).to_have_count(0)


def test_a_double_click_on_pause_never_relights_the_laser(opened, until):
    page, user, rig = opened
    with bench_at(rig) as bench:
        user.click("Start", count=2)
        user.sees("#state", "SCANNING")
        until(lambda: any(pins.lit for pins in bench.board.history.copy()))
        mouse = user.tab.mouse
        mouse.click(*user.middle(user.button("Pause")))
        user.sees("#state", "Paused")  # the worst moment for the second click
        changes = len(bench.board.history)
        for place in "Pause", "Start":
            mouse.move(*user.middle(user.button(place)))
            mouse.down(click_count=2)
            mouse.up(click_count=2)
        user.type("Interval (s)", "0.5")
        until(lambda: page._gap.value == 0.5)  # so any click before it has been heard
        assert not page.is_playing
        assert not any(pins.lit for pins in list(bench.board.history)[changes - 1 :])


def test_a_lost_camera_leaves_the_laser_off_until_start(opened, until):
    page, user, rig = opened
    with bench_at(rig) as bench:
        before = page.observation
        user.click("Start")
        until(lambda: page.observation is not before)
        bench.camera.unplug()
        user.sees("#fault", "Press Start")
        bench.camera.plug_in()
        assert not (page.is_playing or bench.board.now.lit)
        scan_once(page, user, until)


def test_the_label_that_was_given_last_is_stored_and_named(opened, until):
    page, user, rig = opened
    with bench_at(rig):
        scan_once(page, user, until)
    user.type("or your own", MARKUP, end=None)
    user.click("Store this capture", count=2)
    user.sees("#status", f"as {MARKUP}")
    user.choose("Label", "kneeling")
    user.click("Store this capture")
    user.sees("#status", "as kneeling")
    expect(user.field("or your own")).to_have_value("")
    stored = [CaptureManifest.load(path).label for path in sorted(page.folder.iterdir())]
    assert [each for each in stored if each != "lying"] == [MARKUP, "kneeling"]


def test_a_link_that_breaks_with_the_beam_lit_raises_an_alarm_that_stays(
    opened, until, monkeypatch
):
    page, user, rig = opened
    monkeypatch.setattr("stripescan.workflows.emulators.scanner.TIMEOUT", 3)
    with bench_at(rig) as bench:
        scan_once(page, user, until)

        def cut_cable(data):
            if b"M3" in data:
                bench.board.to_board = bench.board.to_host = lambda data: b""
            return data

        bench.board.to_board = cut_cable
        user.click("Start")
        user.sees("#alarm", "The laser may still be on")
    user.choose("Label", "lying")
    user.click("Store this capture")
    user.sees("#status", "as lying")
    user.tab.reload()
    expect(user.tab.locator("#alarm")).to_be_in_viewport(ratio=1)
    assert user.tab.locator("#alarm").bounding_box()["width"] > 500
    expect(user.button("Start")).to_be_disabled()
    user.click("I have cut")
    user.sees("#state", "Paused")
    assert not page.is_playing
