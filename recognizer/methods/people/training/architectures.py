"""The detector and the pose network. Both take and give arrays with their channels last."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from ....estimators.deep.layers import Convolution, Dense, ResidualStage
from ....features import person_crop, pillars
from ....features.person_crop import DEPTH, FILLED, X, Z

EMBEDDING = 256
_WAVE = 2 * math.pi / 0.3  # per metre


class PillarDetector(nn.Module):
    """CenterNet on pillars (Zhou, Wang and Krähenbühl, 2019): a heat map of people's waists."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = Convolution(pillars.CHANNELS, 32, size=1)
        self.half_size, self.quarter_size = ResidualStage(32, 64), ResidualStage(64, 80)
        self.up, self.merge = Convolution(80, 64, size=1), Convolution(64, 64)
        self.out = nn.Conv2d(64, 16, 1)
        with torch.no_grad():
            self.out.weight *= 0.1
            self.out.get_parameter("bias").copy_(torch.tensor([-4.0] * 4 + [0.0] * 8 + [0.7] * 4))

    def forward(self, grid: Tensor) -> Tensor:
        """For each pillar: a logit, and the waist's x and y from the pillar's middle, and its z."""
        half = self.half_size(self.stem(grid.permute(0, 3, 1, 2)).relu_())
        context = functional.interpolate(self.up(self.quarter_size(half)), scale_factor=2)
        out = self.out(self.merge((half + context).relu_()).relu_())
        return functional.pixel_shuffle(out.float(), 2).permute(0, 2, 3, 1)


class PoseNetwork(nn.Module):
    """Joints by anchor voting, as in A2J (Xiong and others, 2019), and what they amount to."""

    def __init__(self, joints: int, labels: int, supports: int) -> None:
        super().__init__()
        self.joints, self.sizes = joints, [1, 1, labels, supports]
        self.stem = Convolution(person_crop.CHANNELS + 4, 32)
        self.half_size, self.quarter_size = ResidualStage(32, 64), ResidualStage(64, 128)
        self.eighth_size = Convolution(128, 96, 2)
        self.gather, self.body = nn.Linear(96 * 16, 384), Dense(384)
        self.spread = nn.Linear(384, 128)
        self.context, self.up = Convolution(128, 96), Convolution(96, 64, size=1)
        self.merge, self.ballots = Convolution(64, 64), nn.Conv2d(64, 4 * joints, 1)
        self.join = nn.Linear(384 + 3 * joints, EMBEDDING)
        self.judge = nn.Sequential(Dense(EMBEDDING), Dense(EMBEDDING), nn.LayerNorm(EMBEDDING))
        self.refine = nn.Linear(EMBEDDING, 3 * joints)
        self.out = nn.Linear(EMBEDDING, sum(self.sizes))
        with torch.no_grad():
            for layer in self.ballots, self.refine, self.out:
                layer.weight *= 0.1

    def forward(self, crops: Tensor) -> tuple[Tensor, ...]:
        """Joints (B, J, 3), an embedding, and logits of person, visible share, label and support.

        In training, the mean (B, J, 3) of each joint's anchors follows.
        """
        crops = crops.permute(0, 3, 1, 2)
        filled = crops[:, FILLED : FILLED + 1]
        # Fourier features, as a few centimetres of relief are lost among metres.
        phases = _WAVE * torch.cat([crops[:, X : X + 1], crops[:, DEPTH : DEPTH + 1]], 1)
        x = torch.cat([crops, filled * phases.sin(), filled * phases.cos()], 1)
        half = self.half_size(self.stem(x.contiguous(memory_format=torch.channels_last)).relu_())
        quarter = self.quarter_size(half)
        whole = self.body(self.gather(self.eighth_size(quarter).relu_().flatten(1)))

        context = self.context(quarter + self.spread(whole)[:, :, None, None]).relu_()
        context = functional.interpolate(self.up(context), scale_factor=2)
        ballots = self.ballots(self.merge((half + context).relu_()).relu_())
        logits, offsets = (
            ballots.flatten(2).transpose(1, 2).split([self.joints, 3 * self.joints], 2)
        )
        coarse = functional.avg_pool2d(crops[:, : Z + 1], 2).flatten(2).transpose(1, 2)
        share, sums = coarse[..., :1], coarse[..., X:]
        with torch.autocast("cpu", enabled=False):
            weights = (logits + 16 * share.clamp(max=0.25)).softmax(1)
            anchors = weights.transpose(1, 2) @ (sums / share.clamp(min=0.25))
            shifts = (
                (weights[:, :, None] * offsets.unflatten(2, (3, self.joints)))
                .sum(1)
                .transpose(1, 2)
            )
            voted = anchors + 0.25 * shifts

        embedding = self.judge(self.join(torch.cat([whole, 4 * voted.flatten(1)], 1))).float()
        with torch.autocast("cpu", enabled=False):
            joints = voted + 0.1 * self.refine(embedding).unflatten(1, (self.joints, 3))
            found = joints, embedding, *self.out(embedding).split(self.sizes, 1)
        return (*found, anchors) if self.training else found
