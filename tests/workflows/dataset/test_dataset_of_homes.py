"""A dataset of the `home` scene, as its users handle it."""

import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import stripescan as ss
from stripescan.cli.main import app
from stripescan.core.labels import Part
from stripescan.workflows.dataset import Dataset, Samples, SimulatedSamples
from stripescan.workflows.detection import simulated_pictures


@pytest.fixture(scope="module")
def homes(tmp_path_factory):
    scene = ss.load_scene("home", {"camera.size": [240, 180], "group": 4})
    return ss.generate(scene, 48, tmp_path_factory.mktemp("homes"), seed=2, workers=1)


def test_no_room_rig_or_person_is_in_two_splits(homes):
    table = pd.read_parquet(homes.folder / "scans-00000.parquet")
    people = table.explode("people").dropna(subset="people")
    people["identity"] = [each["subject"] for each in people.people]
    assert table.split.nunique() > 1 and people.identity.duplicated().any()
    for rows, key in (table, "group"), (table, "rig"), (people, "identity"):
        assert set(rows.groupby(key).split.nunique()) == {1}


def test_scans_with_no_files_are_those_that_generate_wrote(homes):
    stored = Samples(homes.folder, layers="points")
    scene = ss.load_scene("home", {"camera.size": [240, 180], "group": 4})
    fresh = SimulatedSamples(scene, 10**9, 2, "points", stored.labels)
    assert (len(fresh), fresh.most_lines, fresh.most_people) == (10**9, 52, 4)
    fresh.most_lines, fresh.most_people = stored.most_lines, stored.most_people
    wanted = [9, 2, 3, 9]
    np.testing.assert_equal(fresh.__getitems__(wanted), [stored[n] for n in wanted])
    assert SimulatedSamples("daily_life", 1).most_people == 3


def test_scans_with_no_files_refuse_what_they_cannot_number_or_serve():
    with pytest.raises(ss.InputError, match="scan 0 shows attention; add that to labels"):
        SimulatedSamples("reference", 1, labels=["sitting"])[0]
    with pytest.raises(ss.InputError, match=r"turntable: .* needs one camera and no stage"):
        SimulatedSamples("turntable", 1)
    with pytest.raises(ss.InputError, match="a whole number from 1, not 0"):
        SimulatedSamples("reference", 0)


def test_each_scan_has_the_label_of_whoever_has_the_most_centres(homes):
    table = pd.read_parquet(homes.folder / "scans-00000.parquet")
    assert {0, 1, 2, 3} <= set(map(len, table.people))
    for row in table.itertuples():
        instances, parts = (
            np.frombuffer(k, np.uint8) for k in (row.true_instances, row.true_parts)
        )
        counts = np.bincount(instances[parts != Part.SEAT], minlength=256)
        points = [counts[each["instance"]] for each in row.people]
        assert [each["points"] for each in row.people] == points == sorted(points, reverse=True)
        assert row.label == (row.people[0]["label"] if any(points) else "nobody")
        assert all((each["visible"] > 0) == (each["points"] > 0) for each in row.people)


def test_samples_of_rigs_with_other_numbers_of_lines_stack(homes):
    samples = list(Samples(homes.folder, layers=["points"]))
    lines = [each["lines"] for each in samples]
    masks = np.stack([each["points"]["mask"] for each in samples])
    assert masks.shape == (48, max(lines), 240) and min(lines) < max(lines)
    assert all(mask[:n].any() and not mask[n:].any() for mask, n in zip(masks, lines, strict=True))


def test_commands_inspect_redraw_train_and_score_it(homes, tmp_path, monkeypatch):
    for name, few in {"FEWEST_ROUNDS": 2, "FULL_SIZE": 8, "ROUND": 256}.items():
        monkeypatch.setattr(f"stripescan.recognizer.methods.points.batches.{name}", few)
    monkeypatch.setattr("stripescan.recognizer.methods.points.training.ROUND", 256)

    def run(*words):
        result = CliRunner().invoke(app, [*map(str, words), "--json"], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    assert run("inspect", homes.folder, "-o", tmp_path / "sheet.png")["groups"] == 12
    index, example = max(enumerate(homes), key=lambda each: len(each[1].people))
    assert run("redraw", homes.folder, index, "-o", tmp_path / "c")["label"] == example.label
    people = json.loads((tmp_path / "c" / "subject.json").read_text())["people"]
    assert [each["subject"] for each in people] == [each.subject for each in example.people]
    run(
        "train",
        f"{homes.folder}:train",
        "--method",
        "points",
        "--set",
        "epochs=2",
        "-o",
        tmp_path / "model.zip",
    )
    scores = run("evaluate", tmp_path / "model.zip", homes.folder)
    assert scores["skipped"] == len(Dataset(homes.folder, "train")) == 48 - scores["count"]


def test_a_detector_gets_a_box_for_each_person_in_view():
    people = [{"position": [-0.9, 3]}, {"position": [0.9, 3]}]
    keys = {"people": people, "room.ambient_lux": 100}
    (picture,) = simulated_pictures("reference", 1, overrides=keys)
    middles = picture.boxes[:, [0, 2]].mean(axis=1)
    assert middles == pytest.approx([320 - 180, 320 + 180], abs=40)
