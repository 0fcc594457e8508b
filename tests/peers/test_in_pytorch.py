"""`Samples` in a real `DataLoader`."""

import runpy
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader

from stripescan import generate, load_scene
from stripescan.workflows.dataset import Samples, SimulatedSamples

SMALL = {"laser.lines": {"choice": [8, 10, 12]}, "camera.size": [160, 120], "group": 3}
torch.set_num_threads(1)  # other tests have the other cores

LAYERS = ["frames", "stripes", "parts", "instances", "depth", "keypoints"]


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("homes")
    generate(load_scene("home", SMALL), 9, folder, layers=LAYERS, workers=1)
    return Samples(folder, layers=["points", "true_points", *LAYERS])


def assert_holds(batch, place, sample):
    """A batch has the sample at that place, at the start of any padding."""
    assert batch.keys() == sample.keys()
    for key, value in sample.items():
        if isinstance(value, dict):
            assert_holds(batch[key], place, value)
        else:
            found = batch[key][place].numpy()
            np.testing.assert_array_equal(found[tuple(map(slice, np.shape(value)))], value)


def test_the_default_collation_needs_no_copy_or_cast(samples):
    with warnings.catch_warnings(action="error"):  # as for an array that is read-only
        (batch,) = DataLoader(samples, batch_size=9)
    people = samples.most_people
    assert len(set(batch["lines"].tolist())) > 1 and people > 1
    assert batch["points"]["xyz"].shape == (9, batch["lines"].max(), 160, 3)
    assert batch["keypoints"].shape == batch["people"]["joints"].shape == (9, people, 24, 3)
    assert batch["points"]["xyz"].dtype == batch["keypoints"].dtype == torch.float32
    assert batch["group"].tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2]


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_two_workers_give_every_sample_once_in_each_epoch(samples, start):
    expected = list(samples)  # so that the workers inherit whatever reading leaves behind
    options = {"multiprocessing_context": start, "persistent_workers": True, "timeout": 300}
    loader = DataLoader(samples, 2, shuffle=True, num_workers=2, **options)
    for _ in range(2):
        met = []
        for batch in loader:
            for place, index in enumerate(batch["index"].tolist()):
                assert_holds(batch, place, expected[index])
                met.append(index)
        assert sorted(met) == list(range(9))


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_scans_with_no_files_are_those_that_generate_wrote(samples, start):
    clouds, stored = ["points", "true_points"], list(samples)
    fresh = SimulatedSamples(load_scene("home", SMALL), 9, layers=clouds, labels=samples.labels)
    options = {"multiprocessing_context": start, "timeout": 300}
    for batch in DataLoader(fresh, 4, shuffle=True, num_workers=2, **options):
        assert batch["people"]["joints"].shape[1:] == (4, 24, 3)
        for place, index in enumerate(batch["index"].tolist()):
            assert_holds(batch, place, {key: stored[index][key] for key in batch})
            stored[index] = None
    assert not any(stored)


def test_collate_pads_cameras_of_other_sizes(tmp_path):
    keys = SMALL | {"group": 1, "laser.lines": {"choice": [4, 7]}}
    keys["camera.size"] = {"choice": [[96, 72], [128, 96]]}
    generate(load_scene("reference", keys), 8, tmp_path, layers=["depth"], workers=1)
    samples = Samples(tmp_path, layers=["points", "depth"])
    assert len({each["centres"].shape for each in samples}) == 2
    (batch,) = DataLoader(samples, 8, collate_fn=Samples.collate)
    for place, sample in enumerate(samples):
        assert_holds(batch, place, sample)
        assert batch["points"]["mask"][place].sum() == sample["points"]["mask"].sum()
        assert batch["centres"][place].isfinite().sum() == np.isfinite(sample["centres"]).sum()


def test_the_example_learns(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path), "50"])
    example = Path(__file__).parents[2] / "examples" / "train_with_pytorch.py"
    runpy.run_path(str(example), run_name="__main__")
    first, _, last = (float(line.split()[-1]) for line in capsys.readouterr().out.splitlines())
    assert last < first
