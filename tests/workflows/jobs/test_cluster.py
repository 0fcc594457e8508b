"""Datasets and sweeps on a real Dask scheduler with two workers, all on loopback."""

import json
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest
from distributed import Client

from stripescan.core import InputError
from stripescan.scenes import load_scene
from stripescan.workflows.dataset import generation
from stripescan.workflows.dataset.generation import generate
from stripescan.workflows.jobs import cluster as clusters
from stripescan.workflows.sweep.run import sweep

KEYS = ["laser.lines=6", "camera.size=320,240"]
LOOPBACK = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"


@pytest.fixture
def cluster(tmp_path):
    started = []

    def dask(words, *more):
        command = [sys.executable, "-m", "dask", *words.split(), *LOOPBACK.split(), *more]
        started.append(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
        return started[-1]

    try:
        file = tmp_path / "scheduler.json"
        scheduler = dask("scheduler --port 0", "--scheduler-file", file)
        options = "--scheduler-file", file, "--local-directory", tmp_path
        workers = [dask("worker --nthreads 1 --no-nanny", *options) for _ in range(2)]
        while not (file.exists() and file.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.05)
        address = json.loads(file.read_text())["address"]
        with Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield SimpleNamespace(address=address, scheduler=scheduler, workers=workers)
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_a_cluster_makes_rooms_episodes_photographs_and_moving_scans(cluster, tmp_path):
    small, few_steps = {"camera.size": [160, 120]}, {"stage.steps": 6}
    for name, keys in {
        "home": small | {"group": 2},
        "daily_life": small | {"subject.sequence": {"scans": 3, "interval": 4}},
        "workbench": small,
        "turntable": {"camera.size": [154, 205]} | few_steps,
        "conveyor": few_steps,
        "booth": few_steps,
    }.items():
        scene = load_scene(name, keys)
        far = generate(scene, 3, tmp_path / "far" / name, scheduler=cluster.address)
        near = generate(scene, 3, tmp_path / "near" / name, workers=1)
        assert len({(each.folder / "dataset.json").read_text() for each in (far, near)}) == 1, name


def test_a_cluster_gives_the_local_results_though_its_processes_die(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(generation, "SHARD_SCANS", 5)
    scene, address = load_scene("reference", KEYS), cluster.address

    def killing(process, scans):
        return lambda stage, done, _: stage == "Scanning" and done >= scans and process.kill()

    def manifest(name):  # it holds every shard's checksum
        return (tmp_path / name / "dataset.json").read_text()

    generate(scene, 100, tmp_path / "here", workers=1)
    generate(
        scene, 100, tmp_path / "a", scheduler=address, progress=killing(cluster.workers[0], 30)
    )
    assert cluster.workers[0].wait() < 0
    assert manifest("a") == manifest("here") and len(list((tmp_path / "a").glob("*.parquet"))) == 20

    options = {"overrides": [*KEYS, 'subject.labels=["nobody"]']}
    far, near = (
        sweep("reference", ["room.wall=3,4"], tmp_path / name, 16, **options, **where).tried
        for name, where in (("far", {"scheduler": address}), ("near", {"workers": 1}))
    )
    assert far == near and "depth_error_mm" in far[0].figures

    monkeypatch.setattr(clusters, "PATIENCE_SECONDS", 0.1)
    with pytest.raises(InputError, match="has had no workers"):
        progress = killing(cluster.workers[1], 10)
        generate(scene, 100, tmp_path / "b", scheduler=address, progress=progress)
    assert generate(scene, 100, tmp_path / "b", workers=1).new <= 90
    assert manifest("b") == manifest("here")

    cluster.scheduler.kill()
    cluster.scheduler.wait()
    monkeypatch.setattr(clusters, "CONNECT_SECONDS", 0.2)
    with pytest.raises(InputError, match="no Dask scheduler answers"):
        generate(scene, 1, tmp_path / "c", scheduler=address)
