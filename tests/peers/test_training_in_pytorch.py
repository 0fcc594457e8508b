"""The `people` method's training, briefly."""

import numpy as np
import torch

from stripescan import Recognizer, generate, load_scene, train
from stripescan.core.io.signatures import Kind, kind_of
from stripescan.recognizer.estimators.deep.descent import (
    CHECKPOINTS,
    descend,
    exported,
    restore,
)
from stripescan.recognizer.io.onnx_graph import Network
from stripescan.recognizer.methods.people.networks import PoseEstimates
from stripescan.recognizer.methods.people.training.architectures import PoseNetwork
from stripescan.workflows.training.extractor.run import train_extractor


def test_onnx_runtime_gives_what_pytorch_does():
    torch.manual_seed(0)
    network, crops = PoseNetwork(24, 15, 4), torch.rand(5, 32, 32, 7)
    graph = exported(network, (2, 32, 32, 7), (0,), PoseEstimates._fields)
    for ours, theirs in zip(Network("pose", graph)(crops.numpy()), network(crops), strict=True):
        np.testing.assert_allclose(ours, theirs.detach(), atol=0.01)


def test_a_network_restored_from_the_shipped_graph_gives_its_answers():
    graph, crops = Recognizer.load("default").arrays["pose.onnx"], torch.rand(3, 32, 32, 7)
    restore(network := PoseNetwork(24, 15, 4).eval(), graph)
    for ours, theirs in zip(Network("pose", graph)(crops.numpy()), network(crops), strict=True):
        np.testing.assert_allclose(ours, theirs.detach(), atol=0.002)


def test_an_interrupted_descent_resumes_to_the_same_weights(tmp_path, monkeypatch):
    def fitted(stop=None):
        torch.manual_seed(0)
        network, inputs = torch.nn.Linear(4, 3), torch.randn(20, 8, 4)

        def loss(step):
            if step == stop:
                raise KeyboardInterrupt
            steps.append(step)
            return (network(inputs[step]) - 1).square().mean()

        try:
            descend(network, loss, 20, "", lambda *_: None)
        except KeyboardInterrupt:
            return None
        return network.weight.detach()

    steps = []
    whole = fitted()
    monkeypatch.setenv(CHECKPOINTS, str(tmp_path))
    monkeypatch.setattr(f"{descend.__module__}.CHECKPOINT_SECONDS", 0)
    fitted(stop=12)
    steps.clear()
    assert torch.equal(fitted(), whole)
    assert steps == list(range(12, 20))


def test_the_extractor_is_rebuilt_and_replaces_only_itself(tmp_path):
    train_extractor(tmp_path / "scenes", output := tmp_path / "extractor.onnx", 0.0004)
    assert kind_of(output) is Kind.NETWORK
    assert output.stat().st_size < 1e6
    cells, presence = Network("", np.fromfile(output, np.uint8))(np.zeros((1, 96, 160, 4), "u1"))
    assert (cells.shape, presence.shape) == ((1, 4, 48, 80), (1, 1))
    assert np.isfinite(cells).all()


def test_a_trained_model_is_stored_and_opens(tmp_path):
    data = generate(load_scene("reference"), 24, tmp_path / "data", workers=1)
    train(data, tmp_path / "model.zip", "people", settings={"windows": 96, "crops": 256})
    model = Recognizer.load(tmp_path / "model.zip")
    assert model.method.postures == model.labels
    assert model.recognize(data.redraw(0).capture).fault is None
