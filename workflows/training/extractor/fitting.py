"""The extractor's training loop."""

import math
from collections import defaultdict, deque
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, max_pool2d, softplus
from torch.optim.swa_utils import AveragedModel

from ....core.progress import Progress
from ....recognizer.estimators.deep.descent import descend, exported
from ....recognizer.extraction.learnt.network import COS, HEAT, LOG_WIDTH, SIN
from .architecture import StripeNetwork
from .bank import Layers
from .samples import TrainingFrame, sample
from .targets import WEIGHT

# Height, width and frames of a batch, in turn. Larger frames teach how far the whole is to count.
BATCHES = (192, 256, 12), (160, 160, 22), (192, 256, 12), (320, 416, 6)
ECHO = 200  # frames of each size that are kept, to be shown again in a mirror
CYCLES = (5 / 7, 2e-3), (2 / 7, 1e-3)  # each one's share of the steps, and its rate
FEWEST, PLENTY = 3, 25  # cells on a stripe, between which a frame may be said to have one or not
MIRRORED = 0.15  # of a stripe's light: scenes with so bright a reflection are shown thrice as often
ALARMS = 6  # the highest blocks of cells well off the stripe, which are penalised apart


def fit(bank: Sequence[Layers], steps: int, progress: Progress) -> np.ndarray:
    """The ONNX graph of the mean of the weights after each cycle (Izmailov and others, 2018)."""
    torch.manual_seed(0)
    network, shown = StripeNetwork(), defaultdict(lambda: deque[TrainingFrame](maxlen=ECHO))
    bank = [*bank, *2 * [each for each in bank if (each.indirect > MIRRORED).sum() > PLENTY]]

    def loss(step: int) -> Tensor:
        rng, (height, width, count) = np.random.default_rng([7, step]), BATCHES[step % len(BATCHES)]
        # Data echoing (Choi and others, 2019): a frame takes as long to make as to learn from.
        fresh, earlier = (
            [sample(bank, (height, width), rng) for _ in range(count // 2)],
            shown[width],
        )
        earlier.extend(fresh)
        again = [_mirrored(earlier[n], rng) for n in rng.integers(len(earlier), size=len(fresh))]
        images, target = (torch.from_numpy(np.stack(x)) for x in zip(*fresh, *again, strict=True))
        cells, presence = network(images)
        return _loss(cells, presence, target)

    mean = AveragedModel(network)
    for share, rate in CYCLES:
        descend(network, loss, math.ceil(share * steps), "Training the extractor", progress, rate)
        mean.update_parameters(network)
    network.load_state_dict(mean.module.state_dict())
    return export(network)


def export(network: StripeNetwork) -> np.ndarray:
    return exported(network, (1, 64, 64, 4), (0, 1, 2), ["cells", "presence"], torch.uint8)


def _mirrored(each: TrainingFrame, rng: np.random.Generator) -> TrainingFrame:
    axes = ((0,), (1,), (0, 1))[rng.integers(3)]
    image, target = np.flip(each.image, axes), np.flip(each.target, axes).copy()
    target[..., SIN] *= (-1) ** len(axes)
    return TrainingFrame(image, target)


def _loss(cells: Tensor, presence: Tensor, target: Tensor) -> Tensor:
    logits, heat, weight = cells[:, HEAT], target[..., HEAT], target[..., WEIGHT]
    on = (heat > 0.7).sum((1, 2))
    # Without this, frames of many or wide stripes would outweigh the rest.
    share = (100 + heat.sum((1, 2))) ** -0.7 / 300**0.3
    entropy = binary_cross_entropy_with_logits(logits, heat, weight, reduction="none")
    focal = entropy * (0.2 + (logits.detach().sigmoid() - heat).abs())
    frame, row, column = (heat > 0.5).nonzero(as_tuple=True)
    shapes = [LOG_WIDTH, COS, SIN]
    errors = (cells[frame, :, row, column] - target[frame, row, column, :WEIGHT])[:, shapes].abs()
    placing = (focal.sum((1, 2)) * share).sum() + 0.2 * (errors.sum(1) * share[frame]).sum()

    unsure = (on >= FEWEST) & (on < PLENTY) | (on < PLENTY) & ((weight == 0).sum((1, 2)) > PLENTY)
    finding = binary_cross_entropy_with_logits(
        presence[:, 0], (on >= PLENTY).float(), (~unsure).float(), reduction="sum"
    )
    near = max_pool2d(((heat > 0) | (weight == 0)).float(), 4)
    near = max_pool2d(near, 3, 1, 1) > 0
    clear = max_pool2d(logits, 4).masked_fill(near, -20).flatten(1)
    alarms = softplus(clear.topk(ALARMS).values).mean(1).sum()
    return (3 * placing + 0.7 * finding + 0.4 * alarms) / len(target)
