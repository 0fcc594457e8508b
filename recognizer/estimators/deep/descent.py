"""Gradient descent with Muon, and export to ONNX."""

import io
import os
import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from ....core.progress import Progress

RATE, DECAY = 4e-3, 0.04
WARM_UP, COOL_DOWN = 0.02, 0.7  # shares of the steps
CHECKPOINTS = "STRIPESCAN_CHECKPOINTS"
CHECKPOINT_SECONDS = 120


def descend(
    network: nn.Module,
    loss: Callable[[int], Tensor],
    steps: int,
    stage: str,
    progress: Progress,
    rate: float = RATE,
) -> None:
    """Minimise `loss(step)`. It resumes from the folder that the variable `CHECKPOINTS` names."""
    named = dict(network.named_parameters())
    hidden = [p for name, p in named.items() if p.ndim == 2 and not name.startswith(("out", "ref"))]
    others = [p for p in named.values() if all(p is not each for each in hidden)]
    optimisers = (
        torch.optim.Muon(hidden, RATE, DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, RATE, (0.9, 0.98), weight_decay=0),
    )
    parts, first, saved = (network, *optimisers), 0, time.monotonic()
    folder = os.environ.get(CHECKPOINTS)
    path = Path(folder, f"{type(network).__name__}-{steps}.pt") if folder else None
    if path and path.exists():
        first, states = torch.load(path, weights_only=True)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    # Where the processor lacks bfloat16, PyTorch emulates it slowly.
    quick = torch.cpu._is_avx512_bf16_supported()
    network.train()
    for step in range(first, steps):
        pace = min((step + 1) / (WARM_UP * steps), (1 - step / steps) / COOL_DOWN, 1)
        with torch.autocast("cpu", torch.bfloat16, quick):
            total = loss(step)
        total.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * pace
            optimiser.step()
            optimiser.zero_grad()
        progress(stage, step + 1, steps)
        if path and (time.monotonic() > saved + CHECKPOINT_SECONDS or step + 1 == steps):
            torch.save((step + 1, [part.state_dict() for part in parts]), path.with_suffix(".new"))
            path.with_suffix(".new").replace(path)
            saved = time.monotonic()


def exported(
    network: nn.Module,
    shape: Sequence[int],
    free: Sequence[int],
    outputs: Sequence[str],
    dtype: torch.dtype = torch.float32,
) -> np.ndarray:
    """The bytes of an ONNX graph whose input may have any length along the axes `free`."""
    file, axes = io.BytesIO(), {axis: f"axis_{axis}" for axis in free}
    with warnings.catch_warnings(action="ignore"):  # tracing is deprecated, but takes a second
        torch.onnx.export(
            network.eval(),
            (torch.zeros(*shape, dtype=dtype),),
            file,  # type: ignore
            input_names=["input"],
            output_names=list(outputs),
            dynamic_axes={"input": axes},
            opset_version=17,
            dynamo=False,
        )
    graph = onnx.load_from_string(file.getvalue())
    graph.producer_name = "stripescan"
    _halve(graph.graph)
    return np.frombuffer(graph.SerializeToString(), np.uint8)


def restore(network: nn.Module, graph: np.ndarray) -> None:
    """Give a network the weights of a graph that `exported` made of one like it."""
    stored, state = onnx.load_from_string(graph.tobytes()).graph, network.state_dict()
    arrays = {
        each.name.removesuffix(".half"): numpy_helper.to_array(each) for each in stored.initializer
    }
    # Export makes a nameless kernel of a `Convolution`'s matrix, but the node tells its place.
    for node in stored.node:
        name = ".".join([*node.name.split("/")[1:-1], "matrix"])
        if node.op_type == "Conv" and name in state and name not in arrays:
            kernel = arrays[node.input[1]].transpose(0, 2, 3, 1)
            arrays[name] = kernel.reshape(len(kernel), -1)
    network.load_state_dict({name: torch.tensor(arrays.get(name, 0)) for name in state})


def _halve(graph: onnx.GraphProto) -> None:
    """Store the large weights in half precision. A runtime widens them once, as it loads."""
    for weights in graph.initializer:
        name, values = weights.name, numpy_helper.to_array(weights)
        if values.dtype == np.float32 and values.size > 1000:
            weights.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            cast = onnx.helper.make_node("Cast", [weights.name], [name], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, cast)
