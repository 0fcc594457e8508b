import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from stripescan.core.errors import InputError
from stripescan.scenes import load_scene
from stripescan.scenes.schema.subjects.subject import SubjectSettings
from stripescan.sim import VirtualScanner
from stripescan.sim.subjects import make_subject


def ball(centre, radius=0.4, focal=(120, 120), principal=(79.5, 59.5)):
    """The depth in metres (120, 160) of a ball, whose centre is in OpenCV's camera frame."""
    v, u = np.mgrid[:120, :160]
    rays = np.dstack([(u - principal[0]) / focal[0], (v - principal[1]) / focal[1], 0 * u + 1])
    a, b = (rays**2).sum(axis=2), rays @ centre
    with np.errstate(invalid="ignore"):
        return (b - np.sqrt(b**2 - a * (np.dot(centre, centre) - radius**2))) / a


def millimetres(depth):
    return np.nan_to_num(1000 * depth).round().astype(np.uint16)


def surface(path, index=0, keys=(), **camera):
    settings = SubjectSettings(depth={"path": path, "focal": 120, **camera}, **dict(keys))
    return make_subject(settings, 0, index)


def fit_ball(subject):
    points = subject.meshes[0].vertices.astype(float)
    terms = np.column_stack([2 * points, np.ones(len(points))])
    *centre, _ = np.linalg.lstsq(terms, (points**2).sum(axis=1))[0]
    return np.array(centre), np.linalg.norm(points - centre, axis=1)


@given(st.floats(-0.5, 0.5), st.floats(100, 140), st.floats(70, 90), st.floats(-15, 15))
def test_a_ball_comes_back_round_and_on_the_floor(tmp_path_factory, x, focal_y, u, tilt):
    path = tmp_path_factory.mktemp("depth") / "ball.npy"
    np.save(path, ball((x, 0.1, 2.5), focal=(120, focal_y), principal=(u, 55)))
    subject = surface(path, units="m", focal_y=focal_y, centre=(u, 55), tilt=tilt)
    centre, radii = fit_ball(subject)
    assert radii == pytest.approx(0.4, abs=1e-4)
    assert centre[:2] == pytest.approx((0, 3.28), abs=0.07)
    assert subject.meshes[0].vertices[:, 2].min() == pytest.approx(0, abs=0.01)


def test_formats_agree_and_clips_play_in_time(tmp_path):
    frames = np.array([millimetres(ball((0.1 * step, 0, 2.5))) for step in range(11)])
    np.save(tmp_path / "a.npy", frames)
    savemat(tmp_path / "b.MAT", {"fps": 30, "any": np.moveaxis(frames, 0, 2)}, appendmat=False)
    (tmp_path / "roll").mkdir()
    (tmp_path / ".DS_Store").write_bytes(b"\0")
    for number, frame in enumerate(frames):
        cv2.imwrite(tmp_path / "roll" / f"{number}.png", frame)
    keys = {"time": 0, "sequence": {"scans": 4, "interval": 0.4}}
    subjects = [surface(tmp_path, index, keys, frame_rate=10) for index in range(12)]
    assert [each.action for each in subjects[::4]] == ["a", "b", "roll"]
    assert len({each.identity for each in subjects}) == 1
    places = [fit_ball(each)[0][0] for each in subjects]
    assert places == pytest.approx([0, 0.4, 0.8, 1] * 3, abs=0.01)
    mirrored = surface(tmp_path, 1, keys, frame_rate=10, mirrored=True)
    assert fit_ball(mirrored)[0][0] == pytest.approx(-0.4, abs=0.01)


def test_edges_are_not_bridged_and_the_background_is_cut_off(tmp_path):
    depth = np.full((120, 160), 4000, np.uint16)
    depth[20:100, 60:100], depth[50:60, 70:80] = 2500, 2100
    (tmp_path / "attention").mkdir()
    cv2.imwrite(tmp_path / "attention" / "1.png", depth)
    subject = surface(tmp_path, far=3)
    mesh = subject.meshes[0]
    assert subject.label == "attention" and len(mesh.vertices) == 80 * 40
    assert np.ptp(mesh.vertices[mesh.faces, 1], axis=1).max() == 0
    with pytest.raises(InputError, match="cut off the background with near and far"):
        surface(tmp_path)


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("a.png", lambda p: cv2.imwrite(p, np.ones((9, 9), np.uint8)), "with 16 bits"),
        ("a.npy", lambda p: np.save(p, ball((0, 0, 2))), r'check subject.depth.units \(now "mm"'),
        ("a.npy", lambda p: np.save(p, np.ones(9)), "2 or 3 axes"),
        ("a.npy", lambda p: np.save(p, np.array([[{}]])), "not a sound .npy file"),
        ("a.mat", lambda p: p.write_bytes(b"MATLAB" * 9), "not a sound .mat file"),
        ("a.txt", lambda p: p.write_text("1"), "must be .png, .npy or .mat"),
    ],
)
def test_what_is_not_depth_is_refused(tmp_path, name, write, message):
    write(tmp_path / name)
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        surface(tmp_path / name)


def test_a_measured_person_squats_under_the_laser(data):
    depth = {"path": str(data / "depth_clips" / "a27_s1_t1_depth.mat"), "focal": 285.63}
    keys = {"depth": depth, "time": 0, "sequence": {"scans": 9, "interval": 0.3}}
    overrides = {f"subject.{key}": value for key, value in keys.items()} | {"instants": 1}
    scanner = VirtualScanner(load_scene("reference", overrides))
    tops = [scanner.shot(index).subject.meshes[0].vertices[:, 2].max() for index in range(9)]
    assert 1.5 < tops[0] < 1.9 and min(tops) < tops[0] - 0.3
    assert (scanner.scan(0).capture.frames != scanner.scan(4).capture.frames).any()
