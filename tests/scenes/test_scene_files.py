import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from stripescan.core import InputError
from stripescan.scenes import Scene, load_scene, shipped_scenes
from stripescan.sim import VirtualScanner


@pytest.mark.parametrize("name", shipped_scenes())
def test_a_resolved_scene_draws_what_the_original_does(name):
    scene = load_scene(name, {"sensor.preset": {"choice": ["ccd", "cmos"]}})
    again = Scene(json.loads(json.dumps(scene.resolved())))
    assert [again.draw(3, i) for i in range(6)] == [scene.draw(3, i) for i in range(6)]


@pytest.mark.parametrize(
    ("table", "law"),
    [
        ({"uniform": [2, 6]}, stats.uniform(2, 4)),
        ({"log_uniform": [1, 100]}, stats.loguniform(1, 100)),
        ({"normal": [10, 2]}, stats.truncnorm(-3, 3, 10, 2)),
        ({"normal": [10, 2], "within": [9, 20]}, stats.truncnorm(-0.5, 5, 10, 2)),
    ],
)
def test_draws_follow_their_distribution(table, law):
    scene = Scene({"laser": {"power_mw": table}})
    draws = [scene.draw(0, index).laser.power_mw for index in range(1500)]
    assert stats.kstest(draws, law.cdf).pvalue > 0.01


@given(st.integers(0, 2**32 - 1), st.integers(0, 10**7))
def test_varying_one_key_leaves_every_other_draw_alone(seed, index):
    varied = load_scene("reference", {"lens.f_number": {"uniform": [1, 8]}}).draw(seed, index)
    assert varied.subject == load_scene("reference").draw(seed, index).subject


def test_set_reads_toml_bare_lists_and_bare_words():
    keys = ["laser.lines=8", "camera.size=320,240", "sensor.preset=cmos", "laser.position=[0,0,3]"]
    settings = load_scene("lobby", [*keys, "room.furniture.1.yaw=30", "lens.focus=none"]).typical
    assert (settings.laser.lines, settings.camera.size, settings.sensor.bits) == (8, (320, 240), 12)
    assert (settings.laser.position, settings.room.furniture[1].yaw) == ((0, 0, 3), 30)
    assert settings.lens.focus is None


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("laser.lines=0", "laser.lines must be from 1 to 1024, not 0"),
        ("laser.lnes=3", r"unknown key laser.lnes; did you mean lines\?"),
        ("lazer.lines=3", r"unknown key lazer; did you mean laser\?"),
        ("laser.lines=many", "laser.lines must be a valid integer, not 'many'"),
        ("laser.lines=true", "laser.lines must be a valid integer"),
        ("laser.power_mw=nan", "laser.power_mw must be a finite number"),
        ("laser.position=[0,0]", r"laser.position\[2\] is missing"),
        ("camera.size=[640,99999]", r"camera.size\[1\] must be .*8192, not 99999"),
        ("laser.fan={uniform=[30,400]}", "laser.fan must be from 1 to 150, not 400"),
        ("laser.fan={uniform=[50,40]}", "laser.fan: the lower end must come first"),
        ("laser.fan={unifrom=[40,50]}", "laser.fan"),
        ("sensor.preset=cdd", r"did you mean ccd\?"),
        ("laser.lines", "KEY=VALUE"),
        ("subject={choice=[{}, {sequence={scans=2}}]}", "scans cannot be a distribution"),
        pytest.param("laser.lines=" + "[" * 2000, "must be a valid integer", id="deep"),
        pytest.param("laser.lines=" + "1" * 5000, "must be a valid integer", id="digits"),
        pytest.param("a." * 2000 + "b=1", "over 32 parts", id="parts"),
    ],
)
def test_a_bad_setting_is_one_line_that_names_it(setting, cause):
    with pytest.raises(InputError, match=cause) as caught:
        load_scene("reference", [setting])
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (b"[laser]\nlines = [1,", "not valid TOML"),
        (b'base = "my.toml"', "base leads back"),
        (b"format = 2", "format version 2"),
        ("[laser]".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, cause):
    (tmp_path / "my.toml").write_bytes(content)
    with pytest.raises(InputError, match=f"my.toml: .*{cause}"):
        load_scene(tmp_path / "my.toml")


def test_a_misspelt_scene_gets_a_suggestion():
    with pytest.raises(InputError, match="did you mean reference"):
        load_scene("referense")


def test_a_scene_saved_on_windows_builds_on_its_base_and_finds_its_rig(tmp_path):
    original = VirtualScanner(load_scene("thesis", ["laser.lines=5"])).shot(0)
    original.rig.save(tmp_path / "bench.toml")
    text = '\ufeffbase = "thesis"\r\nrig = "bench.toml"\r\n'
    (tmp_path / "my.toml").write_bytes(text.encode())
    copy = VirtualScanner(load_scene(tmp_path / "my.toml")).shot(0)
    assert copy.rig == original.rig
    assert np.array_equal(copy.frames, original.frames)
    with pytest.raises(InputError, match=r"laser\.lines would have no effect"):
        load_scene(tmp_path / "my.toml", ["laser.lines=8"])


def test_paths_within_a_choice_of_tables_start_from_the_files_folder(tmp_path):
    text = (
        'room.furniture = { choice = [[], [{ mesh = "desk.ply" }]] }\n'
        'subject.depth = { choice = [{ path = "a", focal = 1 }, { path = "b", focal = 2 }] }\n'
    )
    (tmp_path / "my.toml").write_text(text)
    scene = load_scene(tmp_path / "my.toml")
    draws = [scene.draw(0, index) for index in range(20)]
    assert {each.subject.depth.path for each in draws} == {tmp_path / "a", tmp_path / "b"}
    assert {item.mesh for each in draws for item in each.room.furniture} == {tmp_path / "desk.ply"}


def test_a_mistake_in_a_base_is_blamed_on_that_file(tmp_path):
    (tmp_path / "base.toml").write_text("laser.lines = 0")
    (tmp_path / "my.toml").write_text('base = "base.toml"')
    with pytest.raises(InputError, match=r"base\.toml: laser\.lines must"):
        load_scene(tmp_path / "my.toml", ["laser.fan=40"])
