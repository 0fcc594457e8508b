import re
import tomllib

import pytest

from stripescan.core import InputError
from stripescan.scenes import load_scene
from stripescan.scenes.scene import shipped_scenes
from stripescan.scenes.writing import save_scene

CHANGES = [
    ["lens.filter_nm=none", "laser.position.2={uniform=[1,2]}"],
    ["sensor.preset=webcam", "sensor.jpeg_quality=none"],
    ['subject.clothes={choice=[{top="coat"},{top="none"}]}'],
]


@pytest.mark.parametrize(
    ("name", "keys"), [(name, []) for name in shipped_scenes()] + [("lobby", c) for c in CHANGES]
)
def test_a_copy_draws_the_same_scans(tmp_path, name, keys):
    scene = load_scene(name, keys)
    save_scene(scene, tmp_path / "사본 1.toml")
    copy = load_scene(tmp_path / "사본 1.toml")
    for index in range(5):
        ours, theirs = (each.draw(1, index) for each in (copy, scene))
        named = {"sensor": {"preset"}}  # a preset with a key unset is written out in full
        assert ours.model_dump(exclude=named) == theirs.model_dump(exclude=named)


def test_every_default_can_be_uncommented_without_effect(tmp_path):
    scene, path = load_scene("reference"), tmp_path / "scene.toml"
    save_scene(scene, path)
    text, count = re.subn(r"(?m)^# (\w+ = (?!\(unset))", r"\1", path.read_text())
    path.write_text(text)
    assert count > 50
    assert tomllib.loads(text)["laser"]["wavelength_nm"] == 650
    assert load_scene(path).draw(0, 3) == scene.draw(0, 3)
    with pytest.raises(InputError, match="already exists"):
        save_scene(scene, path)
