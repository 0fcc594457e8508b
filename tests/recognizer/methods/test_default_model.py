"""The shipped model, on rooms and people that it was not trained on."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from stripescan import InputError, Recognizer, VirtualScanner, load_scene
from stripescan.recognizer.methods.model import DEFAULT_MODEL
from stripescan.recognizer.methods.people.matching import match
from stripescan.workflows.captures.measure import measure


@pytest.fixture(scope="module")
def model():
    return Recognizer.load("default")


def skeletons(people):
    return np.array([list(each.joints.values()) for each in people]).reshape(-1, 24, 3)


def test_it_is_under_five_megabytes_and_knows_only_the_simulator(model):
    assert DEFAULT_MODEL.stat().st_size < 5_000_000
    assert "home" in model.header.provenance.sources


@pytest.mark.parametrize("has_room", [True, False])
def test_it_finds_the_people_of_furnished_rooms(model, has_room):
    scanner, errors, count, false = (
        VirtualScanner(load_scene("home", {"group": 4}), 31),
        [],
        0,
        set(),
    )
    for shot in map(scanner.shot, range(32)):
        reading = measure(scanner, shot)
        found = skeletons(
            model.classify(reading if has_room else replace(reading, empty=None)).people
        )
        true = np.array([each.subject.joints for each in shot.people]).reshape(-1, 24, 3)
        pairs, counts = match(found, true), [each.visible >= 0.25 for each in shot.people]
        count += sum(counts)
        if len(found) > len(pairs):
            false.add(shot.index // 4)
        errors += [np.linalg.norm(found[a] - true[b], axis=1).mean() for a, b in pairs if counts[b]]
    # It finds 89 % of thousands of people; this is over three standard errors lower, for so few.
    assert len(errors) > 0.74 * count > 30
    assert len(false) <= 2  # of eight rooms: a thing that looks like a person does so in each scan
    assert np.median(errors) < 0.11


def test_an_answer_moves_with_the_worlds_origin(model):
    scanner = VirtualScanner(load_scene("lobby", {"subject.labels": ["arms_out"]}), 2)
    reading = measure(scanner, scanner.shot(0))
    turn, tables = np.array([[0.6, -0.8, 0], [0.8, 0.6, 0], [0, 0, 1]]), reading.rig.model_dump()
    shift, camera = np.array([5, -7, 0]), tables["camera"]
    camera |= {
        "position": turn @ camera["position"] + shift,
        "rotation": camera["rotation"] @ turn.T,
    }
    for sheet in tables["sheets"]:
        sheet |= {key: turn @ sheet[key] for key in ("normal", "forward")}
        sheet["origin"] = turn @ sheet["origin"] + shift
    for table in camera, *tables["sheets"]:
        table |= {key: np.asarray(value).tolist() for key, value in table.items()}
    rig = type(reading.rig).model_validate(tables)
    moved = replace(reading, rig=rig, empty=replace(reading.empty, rig=rig))
    before, after = (skeletons(model.classify(each).people) for each in (reading, moved))
    assert before.shape == (1, 24, 3)
    np.testing.assert_allclose(after, before @ turn.T + shift, atol=0.01)


def test_a_single_exposure_of_a_furnished_room_is_a_fault(model):
    keys = {"laser.mechanism": "projector", "laser.power_mw": 330, "room.lamp": "led"}
    scanner = VirtualScanner(load_scene("home", keys | {"room.interior.size": [4, 4]}), 1)
    assert "one line at a time" in model.recognize(scanner.capture()).fault


def test_a_damaged_graph_is_refused_in_one_line(model):
    with pytest.raises(InputError, match=r"pose\.onnx is not a sound ONNX graph"):
        Recognizer(model.header, model.arrays | {"pose.onnx": model.arrays["pose.onnx"][:999]})


def test_running_it_imports_neither_pytorch_nor_scikit_learn():
    code = (
        "import sys, stripescan; stripescan.Recognizer.load('default');"
        "assert not {'torch', 'onnx', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
