"""Guided calibration as a user meets it, in headless Chromium."""

from itertools import pairwise

from playwright.sync_api import expect

from stripescan import Rig, load_scene
from stripescan.hardware import Board
from stripescan.workflows.bringup.devices import Devices
from stripescan.workflows.bringup.session import Session
from stripescan.workflows.emulators.scanner import Bench
from stripescan.workflows.studio.calibration_page import CalibrationPage

KEYS = {"laser.lines": 12}


def test_clicks_take_poses_and_nothing_else_lights_the_laser(browser, running, until, tmp_path):
    devices, rig = Devices(file=tmp_path / "bench.toml"), tmp_path / "rig.toml"
    design, board = load_scene("reference", KEYS), Board.parse("chess:8x5:100mm")
    screen = {"viewport": {"width": 1366, "height": 768}, "device_scale_factor": 0.5}
    with Bench("reference", KEYS, errors=True) as bench:
        bench.save_rig(devices.file, assistant=True, triggered=True)

        def flashes():
            return sum(b.lit > a.lit for a, b in pairwise(bench.board.history.copy()))

        with (
            Session(design, board, devices, rig) as session,
            running(CalibrationPage(session, port=0)) as page,
            browser.new_page(**screen) as tab,
        ):
            tab.set_default_timeout(120_000)
            tab.goto(page.url)

            def click(name, **how):
                tab.get_by_role("button", name=name).click(delay=60, **how)

            def sees(where, text):
                expect(tab.locator(where)).to_contain_text(text)

            sees("#step", "Hold the board")
            expect(tab.locator("img[src^=blob]")).to_be_visible()
            click("Finish")
            sees("#status", "give no rig")
            assert not flashes()

            click("Take it", click_count=2)
            sees("#status", "1 pose;")
            expect(tab.get_by_role("button", name="Take it")).to_be_enabled()
            assert len(session.poses) == 1 and not bench.board.now.lit

            timer, before = tab.locator("input[inputmode]"), flashes()
            timer.press("Control+a")
            timer.press_sequentially("600", delay=140)
            click("Take it")
            sees("#beam", "Taking it in")
            click("Stop")
            sees("#status", "Stopped")
            assert flashes() == before
            timer.fill("0")

            bench.camera.unplug()
            sees("p[role=alert]", "no frame came")
            bench.camera.plug_in()
            for count in range(2, 7):
                click("Take it")
                sees("#status", f"{count} poses")
            click("Finish")
            sees("#step", "Take the board away")
            sees("p[role=alert]", "no frame came")
            click("Take it")
            until(rig.exists)
        assert Rig.load(rig).floor and not bench.board.now.lit
