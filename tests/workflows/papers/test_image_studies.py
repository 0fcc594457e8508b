"""The face and pedestrian studies, on small mock-ups of the public sets as they are published."""

from functools import partial

import cv2
import numpy as np
import pytest

from stripescan.core.errors import InputError
from stripescan.core.progress import silent
from stripescan.recognizer.estimators.rbf.tuned import SwarmTunedRBF
from stripescan.recognizer.methods.pedestrians.detector import DetectorSettings
from stripescan.workflows.detection.photographs import find_pictures
from stripescan.workflows.papers import faces, pedestrians
from stripescan.workflows.papers.study import Request, reproduce
from stripescan.workflows.papers.yale import YaleFaces, paper_splits, read_faces

ANNOTATION = """# Compatible with PASCAL Annotation Version 1.00
# Top left pixel co-ordinates : (1, 1)
Bounding box for object 1 "PASpersonWalking" (Xmin, Ymin) - (Xmax, Ymax) : (81, 31) - (120, 130)
"""


def write(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".pgm" if image.ndim == 2 else ".png", image)[1])


@pytest.fixture
def yale(tmp_path):
    rng = np.random.default_rng(0)
    for name in "yaleB01", "yaleB02", "yaleB15":
        folder, face = tmp_path / "CroppedYale" / name, rng.integers(200, size=(24, 18))
        for azimuth in 5, -35, 85, 110:
            for elevation in -20, -10, 0, 10, 20:
                image = (face + rng.integers(15, size=face.shape)).astype(np.uint8)
                ending = ".pgm.bad" if (azimuth, elevation) == (85, 0) else ".pgm"
                write(folder / f"{name}_P00A{azimuth:+04}E{elevation:+03}{ending}", image)
        write(folder / f"{name}_P00_Ambient.pgm", np.zeros((48, 64), np.uint8))
        for litter in f"{name}_P00.info", "WS_FTP.LOG", f"{name}_P00A+000E+45.pgm.bad":
            (folder / litter).write_text("not an image")
    return tmp_path


def test_the_face_study_reads_cropped_yale_and_tells_three_people_apart(
    yale, monkeypatch, tmp_path, read_report
):
    assert np.bincount(read_faces(yale, silent).cases).tolist() == [15, 15, 15]
    monkeypatch.setattr(faces, "SwarmTunedRBF", partial(SwarmTunedRBF, particles=1, rounds=1))
    within, pooled, fifths = reproduce("faces", Request(yale), page := tmp_path / "a.html").tables
    assert read_report(page).inputs.startswith("45 faces")
    assert [len(table.rows) for table in (within, pooled, fifths)] == [12, 4, 12]
    assert min(row[5] for row in pooled.rows) > 90
    assert {row[4] for row in fifths.rows} == {None}  # the reference is of another set


def test_too_few_faces_are_refused(yale):
    next(yale.rglob("*A+005E+00.pgm")).unlink()
    with pytest.raises(InputError, match="5 faces each"):
        read_faces(yale, silent)


def test_the_splits_have_the_papers_sizes_share_nothing_and_test_every_face():
    cases = np.tile(np.repeat([0, 1, 2], [19, 14, 16]), 38)
    splits = list(paper_splits(YaleFaces(None, np.repeat(range(38), 49), cases), [0, 1, 2], 0))
    for split in splits:
        assert list(map(len, split)) == [874, 570, 418]
        assert len(set(np.concatenate(split))) == 1862
    assert len({face for split in splits for face in split.test}) == 1862


def test_other_test_faces_change_nothing_that_is_learnt(yale):
    images, people, cases = read_faces(yale, silent)
    split = next(paper_splits(YaleFaces(images, people, cases), [0, 1, 2], 0))
    swapped, tallies = images.copy(), (faces.CrossValidation(), faces.CrossValidation())
    swapped[split.test] = images[split.test[::-1]]
    for each, tally in zip((images, swapped), tallies, strict=True):
        faces._network(each, people, split, (3, 3), 0, tally)
    assert tallies[0].choices == tallies[1].choices
    assert tallies[0].rate("test").right > tallies[1].rate("test").right


def test_the_pedestrian_study_reads_inria_and_penn_fudan_as_published(
    tmp_path, monkeypatch, read_report
):
    rng = np.random.default_rng(0)

    def picture(width, height, person=True):
        image = rng.integers(150, 170, (height, width, 4), np.uint8)
        middle = width // 2, height // 2
        return cv2.ellipse(image, middle, (18, 50), 0, 0, 360, (30,) * 4, -1) if person else image

    inria, penn = tmp_path / "INRIAPerson", tmp_path / "PennFudanPed"
    for half, size in ("Train", (96, 160)), ("Test", (70, 134)):
        for n in range(25):
            crop, folder = picture(*size), inria / "{}X{}H96".format(*size) / half / "pos"
            write(folder / f"crop{n:06}a.png", crop)
            write(folder / f"crop{n:06}b.png", crop[:, ::-1])
        for n in range(3):
            write(inria / half / "neg" / f"{n:08}a.png", picture(160, 200, person=False))
        write(inria / half / "pos" / "crop000000.png", picture(200, 200))
    (inria / "Train" / "annotations").mkdir()
    (inria / "Train" / "pos.lst").write_text("Train/pos/crop000000.png\n")
    with pytest.raises(InputError, match="whole photographs, not crops"):
        find_pictures(inria / "Train")
    write(penn / "PNGImages" / "FudanPed00001.png", picture(200, 160))
    (penn / "Annotation").mkdir()
    (penn / "Annotation" / "FudanPed00001.txt").write_text(ANNOTATION, newline="\r\n")
    assert find_pictures(penn)[0].boxes.tolist() == [[80, 30, 120, 130]]

    quick = DetectorSettings(dimensions=5, rules=2, rounds=0, clutter=0)
    monkeypatch.setattr(
        pedestrians.Detector, "train", partial(pedestrians.Detector.train, settings=quick)
    )
    page = tmp_path / "page.html"
    whole, balanced, _, frames = reproduce("pedestrians", Request(tmp_path), page).tables
    assert "SVM is 100.0 %" in read_report(page).conclusion
    assert "55 training and 55 test" in whole.title and "50 training" in balanced.title
    assert [row[2] for row in whole.rows if "SVM" in row[0]] == [100] * 4
    assert frames.rows[0][:3] == ["ours", 1, 0]
    assert not any("recorded" in row[0] for row in whole.rows + frames.rows)
    with pytest.raises(InputError, match="no INRIA Person here"):
        pedestrians.run(Request(penn))
